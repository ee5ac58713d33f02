/* A detached task's event is never fulfilled; its successor and a taskwait
   wait for it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>

__attribute__ ((noinline)) static void
exchange_halo (int *halo)
{
  omp_event_handle_t received __attribute__ ((unused));
#pragma omp task detach(received) depend(out : halo[0])
  halo[0] = 1;
#pragma omp task depend(in : halo[0])
  halo[1] = halo[0];
#pragma omp taskwait
  printf ("%d\n", halo[1]);
}

int
main (void)
{
  int halo[2] = { 0, 0 };
#pragma omp parallel num_threads(3)
#pragma omp single
  exchange_halo (halo);
  return 0;
}
