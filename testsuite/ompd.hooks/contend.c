/* Locks that name their owner still exclude, and lose no sleeper.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "../tool/report.h"
#include <omp.h>
#include <sched.h>

#define THREADS 8
#define ROUNDS 3000

/* Give way half through, so that others find the lock held.  */

static void
count (volatile long *counter, int round)
{
  long before = *counter;
  if (round % 16 == 0)
    sched_yield ();
  *counter = before + 1;
}

int
main (void)
{
  omp_lock_t lock;
  omp_nest_lock_t nest;
  long locked = 0, nested = 0, unnamed = 0, named = 0;
  omp_init_lock (&lock);
  omp_init_nest_lock (&nest);
#pragma omp parallel num_threads(THREADS)
  for (int round = 0; round < ROUNDS; round++)
    {
      if (round % 3 != 0 || !omp_test_lock (&lock))
	omp_set_lock (&lock);
      count (&locked, round);
      omp_unset_lock (&lock);

      if (round % 3 != 0 || !omp_test_nest_lock (&nest))
	omp_set_nest_lock (&nest);
      count (&nested, round);
      omp_unset_nest_lock (&nest);

#pragma omp critical
      count (&unnamed, round);
#pragma omp critical(name)
      count (&named, round);
    }
  report (locked == THREADS * ROUNDS, "lock");
  report (nested == THREADS * ROUNDS, "nest lock");
  report (unnamed == THREADS * ROUNDS, "critical");
  report (named == THREADS * ROUNDS, "named critical");
  return 0;
}
