/* Reach the handles of a program, which may be damaged.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "calls.h"

/* How far a chain is followed.  Damage may have made a ring of it.  */
#define MAX_STEPS 8

struct tour
{
  target_t *target;
  visitor_t *visit;
  void *data;
};

static void
explore_regions (const struct tour *tour, thread_t *thread)
{
  region_t *region, *outer;
  ompd_rc_t rc = ompd_get_curr_parallel_handle (thread, &region);
  for (int i = 1; rc == ompd_rc_ok; i++, region = outer)
    {
      visit_calls (tour->target, REGION_HANDLE, region, tour->visit,
		   tour->data);
      outer = NULL;
      rc = i < MAX_STEPS ? ompd_get_enclosing_parallel_handle (region, &outer)
			 : ompd_rc_unavailable;
      release_handle (REGION_HANDLE, region);
    }
}

/* Go down THREAD's stack, and on into those of the generating tasks.  */

static void
explore_tasks (const struct tour *tour, thread_t *thread)
{
  task_t *task, *next;
  ompd_rc_t rc = ompd_get_curr_task_handle (thread, &task);
  for (int i = 1; rc == ompd_rc_ok; i++, task = next)
    {
      visit_calls (tour->target, TASK_HANDLE, task, tour->visit, tour->data);
      next = NULL;
      if (i == MAX_STEPS)
	rc = ompd_rc_unavailable;
      else if (ompd_get_scheduling_task_handle (task, &next) != ompd_rc_ok)
	rc = ompd_get_generating_task_handle (task, &next);
      release_handle (TASK_HANDLE, task);
    }
}

ompd_rc_t
explore (target_t *target, visitor_t *visit, void *data)
{
  visit_calls (target, NO_HANDLE, target, visit, data);
  space_t *space;
  ompd_rc_t rc = ompd_process_initialize (target, &space);
  if (rc != ompd_rc_ok)
    return rc;
  visit_calls (target, SPACE_HANDLE, space, visit, data);

  const struct tour tour = { target, visit, data };
  for (size_t i = 0; i < target->thread_count; i++)
    {
      const uint64_t *lwp = &target->threads[i].lwp;
      thread_t *thread;
      if (ompd_get_thread_handle (space, OMPD_THREAD_ID_LWP, sizeof *lwp, lwp,
				  &thread)
	  != ompd_rc_ok)
	continue;
      visit_calls (target, THREAD_HANDLE, thread, visit, data);
      explore_regions (&tour, thread);
      explore_tasks (&tour, thread);
      release_handle (THREAD_HANDLE, thread);
    }
  release_handle (SPACE_HANDLE, space);
  return ompd_rc_ok;
}
