/* Target regions that state what an OMPD tool must find in them.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "walk.h"

#include <omp.h>

#define TRUTH                                                               \
  (struct truth)                                                            \
  {                                                                         \
    omp_get_thread_num (), omp_get_num_threads (), omp_get_level (),        \
	omp_get_active_level (), omp_get_team_num (), omp_get_num_teams (), \
	omp_get_max_threads (), omp_get_thread_limit (), omp_in_final ()    \
  }

static void
regions_and_tasks (int device)
{
#pragma omp target device(device)
  {
    meet ("before", 1, "tS", "iI", TRUTH);
    await_state ("before", 0, ompt_state_work_serial);
    await_state ("before", 3, ompt_state_idle);
    misuse ();
    omp_set_num_threads (3);
#pragma omp parallel
    {
      meet ("inside", 3, "ptS", "iiI", TRUTH);
#pragma omp parallel
      meet ("nested", 3, "pptS", "iiiI", TRUTH);
#pragma omp task if (0) final(1)
      meet ("undeferred", 3, "ptS", "eiiI", TRUTH);
    }
#pragma omp parallel
    {
#pragma omp task
      meet ("deferred", 3, "ptS", "eiiI", TRUTH);
#pragma omp taskwait
    }
    meet ("after", 1, "tS", "iI", TRUTH);
    await_state ("after", 1, ompt_state_idle);
    keep_task ();
  }
}

static void
waits (int device)
{
#pragma omp target device(device)
  {
    omp_lock_t lock;
    int step = 0;
    omp_init_lock (&lock);
    check_kept_task ();
#pragma omp parallel num_threads(2)
    {
      int is_primary = omp_get_thread_num () == 0;
      if (is_primary)
	{
	  omp_set_lock (&lock);
	  await_state ("barrier", 0, ompt_state_work_parallel);
	  await_state ("barrier", 1, ompt_state_wait_barrier_explicit);
	}
#pragma omp barrier
      if (is_primary)
	{
	  await_state ("lock", 1, ompt_state_wait_lock);
#pragma omp critical
	  {
	    omp_unset_lock (&lock);
	    await_state ("critical", 1, ompt_state_wait_critical);
	  }
	  await_state ("end", 1, ompt_state_wait_barrier_implicit_parallel);
	}
      else
	{
	  omp_set_lock (&lock);
#pragma omp critical
	  step++;
	}
    }
  }
}

static void
teams (int device)
{
#pragma omp target teams num_teams(3) device(device)
#pragma omp parallel num_threads(2)
  meet ("teams", 6, "pltS", "iiiI", TRUTH);
}

static void
from_a_task (int device)
{
#pragma omp parallel num_threads(1)
#pragma omp task if (0)
#pragma omp parallel num_threads(1)
#pragma omp target device(device)
  meet ("from a task", 1, "tPPS", "iIEII", TRUTH);
}

/* Two launches at once, which differ in the way back.  */

static void
side_by_side (int device)
{
  int count = 2;
#pragma omp parallel num_threads(2) firstprivate(count)
#pragma omp masked
  {
#pragma omp target nowait device(device)
    meet ("nowait", count, "tPS", "iII", TRUTH);
#pragma omp task if (0)
#pragma omp target device(device)
    meet ("beside nowait", count, "tPS", "iEII", TRUTH);
  }
}

void
run_regions (int device, int asynchronous)
{
  regions_and_tasks (device);
  waits (device);
  from_a_task (device);
  if (asynchronous)
    side_by_side (device);

  /* Last, since omp_get_num_teams keeps its value in GCC 12's later launches.
   */
  teams (device);
}
