/* With OMP_STACKSIZE=1M the scratch array fits the main thread's stack but not
   a worker's.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <stdio.h>

__attribute__ ((noinline)) static double
integrate (void)
{
  volatile double scratch[1 << 18];
  for (int i = (1 << 18) - 1; i >= 0; i--)
    scratch[i] = i;
  return scratch[7];
}

int
main (void)
{
  double sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
  sum += integrate ();
  printf ("%g\n", sum);
  return 0;
}
