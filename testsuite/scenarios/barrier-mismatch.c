/* Only the odd threads meet the worksharing loop, and so its barrier.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>

static double field[1000];

__attribute__ ((noinline)) static void
smooth (void)
{
#pragma omp for
  for (int i = 0; i < 1000; i++)
    field[i] += 1;
  field[0] = 0;
}

int
main (void)
{
#pragma omp parallel num_threads(4)
  if (omp_get_thread_num () % 2)
    smooth ();
  printf ("%g\n", field[1]);
  return 0;
}
