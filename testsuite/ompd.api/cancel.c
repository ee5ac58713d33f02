/* Cancelled regions, loops and taskgroups.  Needs OMP_CANCELLATION.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <assert.h>
#include <omp.h>

static void
cancel_region (void)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(3)
  {
    TASK (member, region);
    if (omp_get_thread_num () == 1)
      {
	AWAIT (region, 0, wait_barrier_explicit, NULL);
#pragma omp cancel parallel
      }
#pragma omp barrier
    assert (!"cancelled");
  }
  REGION_ENDED (region);
  AWAIT (region, 1, idle, NULL);
}

static void
cancel_loop (void)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(3)
  {
    TASK (member, region);
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < 3; i++)
      if (i == 1)
	AWAIT (region, 0, wait_barrier_implicit_workshare, NULL);
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 6; i++)
      {
	HERE ();
#pragma omp cancel for
      }
    HERE ();
#pragma omp cancel parallel
  }
  REGION_ENDED (region);
}

/* Tasks that are discarded never begin.  */

static void
cancel_tasks (int threads)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(threads)
  {
    TASK (member, region);
#pragma omp taskgroup
    for (int i = 0; i < 5; i++)
#pragma omp task
      {
	TASK (child, member);
#pragma omp cancel taskgroup
      }
#pragma omp task
    {
      TASK (child, member);
    }
#pragma omp cancel parallel
  }
  REGION_ENDED (region);
}

int
main (void)
{
  assert (omp_get_cancellation ());
  cancel_region ();
  cancel_loop ();
  cancel_tasks (1);
  cancel_tasks (3);
  return 0;
}
