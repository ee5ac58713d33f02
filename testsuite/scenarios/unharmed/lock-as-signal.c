/* A teammate unsets a lock that it did not set.  OpenMP forbids that, and old
   programs do it. SPDX-License-Identifier: GPL-3.0-or-later WITH
   GCC-exception-3.1  */

#include <omp.h>
#include <unistd.h>

int
main (void)
{
  omp_lock_t not_ready;
  omp_init_lock (&not_ready);
  omp_set_lock (&not_ready);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    omp_set_lock (&not_ready);
  else
    {
      sleep (8);
      omp_unset_lock (&not_ready);
    }
  return 0;
}
