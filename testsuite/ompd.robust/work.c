/* What a thread of churn.c does: enough to be known to libgomp.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stddef.h>

void *
work (void *)
{
  omp_lock_t lock;
  omp_init_lock (&lock);
#pragma omp parallel num_threads(1)
#pragma omp task shared(lock)
  {
    omp_set_lock (&lock);
    omp_unset_lock (&lock);
  }
  return NULL;
}
