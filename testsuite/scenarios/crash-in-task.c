/* A worker crashes in a task, two regions deep.  Its own stack shows nothing
   of solve () or main ().
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stddef.h>
#include <unistd.h>

__attribute__ ((noinline)) static void
update_cell (volatile double *cell)
{
  *cell += 1;
}

__attribute__ ((noinline)) static void
sweep (volatile double *row)
{
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    {
#pragma omp task
      update_cell (row);
      pause ();
    }
}

__attribute__ ((noinline)) static void
solve (int step)
{
  volatile int current_step = step;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    sweep (NULL);
  current_step++;
}

int
main (void)
{
  omp_set_max_active_levels (2);
  solve (41);
  return 0;
}
