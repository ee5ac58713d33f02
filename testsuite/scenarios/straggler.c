/* No OpenMP deadlock: the team waits for one thread that is blocked in its own
   code.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <unistd.h>

__attribute__ ((noinline)) static int
read_input (void)
{
  int ends[2];
  char byte = 0;
  return pipe (ends) == 0 && read (ends[0], &byte, 1) == 1 ? byte : -1;
}

int
main (void)
{
  int input = 0;
#pragma omp parallel num_threads(4)
  if (omp_get_thread_num () == 3)
    input = read_input ();
  return input;
}
