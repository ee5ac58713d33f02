/* Contends on locks, criticals, barriers and tasks for ever, and is never
   stuck.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>

int
main (void)
{
  omp_lock_t first, second;
  volatile long work = 0;
  omp_init_lock (&first);
  omp_init_lock (&second);
  for (;;)
#pragma omp parallel num_threads(4)
    {
      omp_set_lock (&first);
      omp_set_lock (&second);
      omp_unset_lock (&first);
      work++;
      omp_unset_lock (&second);
#pragma omp barrier
#pragma omp task
#pragma omp critical(tally)
      work++;
#pragma omp taskwait
    }
}
