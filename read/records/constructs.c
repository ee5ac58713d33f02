/* What the runtime's structures tell of the region or the task at a spot.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/constructs.h"
#include "read/records/stack.h"
#include "read/records/threads.h"

/* The gomp_team of SPOT, a GOMPD_PARALLEL or GOMPD_MEMBER activity.  */

ompd_addr_t
gompd_team_of (const gompd_space_t *space, struct gompd_spot spot)
{
  return gompd_at (spot)->key - OFFSET (space, gomp_team, activity);
}

uint32_t
gompd_team_size (struct gompd_spot region)
{
  return gompd_is (region, GOMPD_PARALLEL) ? gompd_at (region)->number : 1;
}

ompd_team_generator_t
gompd_generator (struct gompd_spot region)
{
  if (gompd_is (region, GOMPD_TEAMS))
    return ompd_generator_teams;
  if (gompd_is (region, GOMPD_TARGET))
    return ompd_generator_target;
  return gompd_in_team (region) ? ompd_generator_parallel
				: ompd_generator_program;
}

ompd_rc_t
gompd_get_levels (gompd_space_t *space, struct gompd_spot region,
		  uint64_t *level, uint64_t *active_level)
{
  *level = *active_level = 0;
  if (!gompd_is (region, GOMPD_PARALLEL))
    return ompd_rc_ok;

  struct gompd_struct outer;
  CHECK_RET (GET_STRUCT (space,
			 gompd_team_of (space, region)
			     + OFFSET (space, gomp_team, prev_ts),
			 gomp_team_state, &outer));
  *level = FIELD (&outer, gomp_team_state, level) + 1;
  *active_level = FIELD (&outer, gomp_team_state, active_level)
		  + (gompd_team_size (region) > 1);
  CHECK_SOUND (*active_level <= *level && *level <= GOMPD_MAX_DEPTH);
  return ompd_rc_ok;
}

/* Give in *TASK the implicit or initial task number THREAD_NUM of REGION.  */

ompd_rc_t
gompd_find_member (gompd_space_t *space, struct gompd_spot region,
		   uint32_t thread_num, struct gompd_spot *task)
{
  if (thread_num >= gompd_team_size (region))
    return ompd_rc_bad_input;

  struct gompd_spot found = region;
  if (thread_num == 0)
    {
      found.index += gompd_is (region, GOMPD_TEAMS);
      if (found.index >= found.thread->depth
	  || gompd_task_at (found).index != found.index)
	return ompd_rc_unavailable;
      *task = found;
      return ompd_rc_ok;
    }

  /* The team's pointer is garbage until a new worker has started, so the
     worker must confirm it.  */
  ompd_addr_t thr;
  CHECK_RET (gompd_member_thr (space, gompd_team_of (space, region),
			       thread_num, &thr));
  CHECK_RET (gompd_find_thread (space, GOMPD_BY_THR, thr, &found.thread));
  CHECK_RET (gompd_load_stack (space, found.thread));
  found.index = 0;
  if (found.thread->depth == 0 || !gompd_is (found, GOMPD_MEMBER)
      || gompd_at (found)->key != gompd_at (region)->key
      || gompd_at (found)->id != gompd_at (region)->id
      || gompd_at (found)->number != thread_num)
    return ompd_rc_unavailable;
  *task = found;
  return ompd_rc_ok;
}

uint32_t
gompd_thread_num (struct gompd_spot task)
{
  struct gompd_spot region = gompd_region_at (task);
  return gompd_is (region, GOMPD_MEMBER) ? gompd_at (region)->number : 0;
}

/* &TEAM->implicit_task[THREAD_NUM].  */

ompd_addr_t
gompd_implicit_task (const gompd_space_t *space, ompd_addr_t team,
		     uint32_t thread_num)
{
  return team + OFFSET (space, gomp_team, implicit_task)
	 + thread_num * SIZE (space, gomp_task);
}

#define BIT(kind) (UINT64_C (1) << (kind))

/* Move *SPOT up to the next activity whose kind is among KINDS, if any is.  */

static bool
find_above (struct gompd_spot *spot, uint64_t kinds)
{
  for (int32_t i = spot->index + 1; i < spot->thread->depth; i++)
    if (kinds & BIT (spot->thread->stack[i].kind))
      {
	spot->index = i;
	return true;
      }
  return false;
}

/* The gomp_thread of TASK: the thread's own, or the copy that a target region
   has put aside.  */

ompd_addr_t
gompd_thr_of (struct gompd_spot task)
{
  return find_above (&task, BIT (GOMPD_TARGET)) ? gompd_at (task)->detail
						: task.thread->thr;
}

/* Likewise its gomp_team_state, which an inner team puts aside too.  */

ompd_addr_t
gompd_team_state_of (const gompd_space_t *space, struct gompd_spot task)
{
  struct gompd_spot inner = task;
  if (find_above (&inner, BIT (GOMPD_PARALLEL) | BIT (GOMPD_TARGET))
      && gompd_is (inner, GOMPD_PARALLEL))
    return gompd_team_of (space, inner) + OFFSET (space, gomp_team, prev_ts);
  return gompd_thr_of (task) + OFFSET (space, gomp_thread, ts);
}

/* An initial TASK has a gomp_task only once it needs one, and may trade it for
   another.  Whatever has put the task aside knows the current one.  */

static ompd_rc_t
initial_task_address (gompd_space_t *space, struct gompd_spot task,
		      ompd_addr_t *address)
{
  struct gompd_spot inner = task;
  if (!find_above (&inner, BIT (GOMPD_PARALLEL) | BIT (GOMPD_TARGET)
			       | BIT (GOMPD_UNDEFERRED) | BIT (GOMPD_DEFERRED))
      || gompd_is (inner, GOMPD_TARGET))
    return GET_VALUE (space, gompd_thr_of (task), gomp_thread, task, address);
  if (gompd_is (inner, GOMPD_PARALLEL))
    return GET_VALUE (space, gompd_team_of (space, inner), gomp_team,
		      encountering, address);
  if (gompd_is (inner, GOMPD_UNDEFERRED))
    return GET_VALUE (space, gompd_at (inner)->object, gomp_task, parent,
		      address);

  /* Serial code defers tasks only with a team of its own.  */
  ompd_addr_t team;
  CHECK_RET (GET_VALUE (space, gompd_team_state_of (space, task),
			gomp_team_state, team, &team));
  *address = gompd_implicit_task (space, team, 0);
  return ompd_rc_ok;
}

/* Give the gomp_task of TASK in *ADDRESS, or 0 if it has none.  */

ompd_rc_t
gompd_task_address (gompd_space_t *space, struct gompd_spot task,
		    ompd_addr_t *address)
{
  if (gompd_is_explicit (task))
    *address = gompd_at (task)->object;
  else if (gompd_in_team (task))
    *address = gompd_implicit_task (space, gompd_team_of (space, task),
				    gompd_thread_num (task));
  else
    return initial_task_address (space, task, address);
  return ompd_rc_ok;
}

/* Read the gomp_task_icv of TASK into *ICVS.  */

ompd_rc_t
gompd_get_icvs (gompd_space_t *space, struct gompd_spot task,
		struct gompd_struct *icvs)
{
  /* Its gomp_task is being freed, and the outer one put back.  */
  if (gompd_is (task, GOMPD_TARGET) && gompd_at (task)->phase != GOMPD_RUNNING)
    return ompd_rc_unavailable;

  ompd_addr_t address;
  CHECK_RET (gompd_task_address (space, task, &address));
  return GET_STRUCT (space,
		     address ? address + OFFSET (space, gomp_task, icv)
			     : VARIABLE (space, gomp_global_icv)->value,
		     gomp_task_icv, icvs);
}

/* Give the function of the target TASK, which is 0 if it only moves data.  */

ompd_rc_t
gompd_target_function (gompd_space_t *space, ompd_addr_t task,
		       ompd_addr_t *function)
{
  ompd_addr_t target;
  CHECK_RET (GET_VALUE (space, task, gomp_task, fn_data, &target));
  return GET_VALUE (space, target, gomp_target_task, fn, function);
}

/* Tell in *AWAITS whether the undeferred TASK, which has an event, still lacks
   it.  An unpatched libgomp only counts that in the task's semaphore.  */

ompd_rc_t
gompd_awaits_event (gompd_space_t *space, const struct gompd_struct *task,
		    bool *awaits)
{
  uint64_t fulfilled = FIELD (task, gomp_task, event_fulfilled);
  if (!ACCESS (space, gomp_task, event_fulfilled)->present)
    CHECK_RET (gompd_read_number (space, FIELD (task, gomp_task, detach),
				  sizeof (int32_t), &fulfilled));
  *awaits = (fulfilled & INT32_MAX) == 0;
  return ompd_rc_ok;
}

/* The frame in which ACTIVITY began.  */

static ompd_frame_info_t
frame_of (const struct gompd_activity *activity)
{
  if (activity == NULL || activity->address == 0)
    return (ompd_frame_info_t){ { ompd_segment_none, 0 }, 0 };
  if (activity->kind == GOMPD_PARALLEL)
    return (ompd_frame_info_t){ { ompd_segment_none, activity->detail },
				activity->detail & 1
				    ? ompt_frame_application
					  | ompt_frame_stackaddress
				    : ompt_frame_runtime | ompt_frame_cfa };

  /* The record's first byte can be the canonical frame address of the task's
     body, and tools want one above that.  */
  return (ompd_frame_info_t){ { ompd_segment_none,
				activity->address + sizeof (uint64_t) },
			      ompt_frame_runtime | ompt_frame_stackaddress };
}

void
gompd_task_frames (struct gompd_spot task, ompd_frame_info_t *exit,
		   ompd_frame_info_t *enter)
{
  const struct gompd_thread *thread = task.thread;
  *exit = frame_of (task.index == GOMPD_INITIAL ? NULL : gompd_at (task));
  *enter = frame_of (
      task.index + 1 < thread->depth ? &thread->stack[task.index + 1] : NULL);
}

/* Move *SPOT down to the explicit task at ADDRESS, if it is in the same
   region.  */

static bool
find_explicit (struct gompd_spot *spot, ompd_addr_t address)
{
  for (struct gompd_spot task = gompd_task_at (*spot);
       gompd_is_explicit (task); task = gompd_task_at (gompd_below (task)))
    if (gompd_at (task)->object == address)
      {
	*spot = task;
	return true;
      }
  return false;
}

/* Give in *PARENT the task that created the deferred TASK.  The runtime's
   pointer to it is only compared with living tasks, never followed.  */

ompd_rc_t
gompd_find_parent (gompd_space_t *space, struct gompd_spot task,
		   struct gompd_spot *parent)
{
  ompd_addr_t address;
  CHECK_RET (
      GET_VALUE (space, gompd_at (task)->object, gomp_task, parent, &address));
  if (address == 0)
    return ompd_rc_unavailable;
  *parent = gompd_below (task);
  if (find_explicit (parent, address))
    return ompd_rc_ok;

  struct gompd_spot region;
  CHECK_RET (gompd_primary_spot (space, gompd_region_at (task), &region));
  for (uint32_t i = 0; i < gompd_team_size (region); i++)
    {
      ompd_addr_t implicit;
      ompd_rc_t rc = gompd_find_member (space, region, i, parent);
      if (rc == ompd_rc_unavailable)
	continue;
      CHECK_RET (rc);
      CHECK_RET (gompd_task_address (space, *parent, &implicit));
      if (implicit == address)
	return ompd_rc_ok;

      if (find_above (parent, BIT (GOMPD_PARALLEL) | BIT (GOMPD_TARGET)
				  | BIT (GOMPD_TEAMS)))
	*parent = gompd_below (*parent);
      else
	*parent = gompd_top (parent->thread);
      if (parent->thread != task.thread && find_explicit (parent, address))
	return ompd_rc_ok;
    }
  return ompd_rc_unavailable;
}

/* The omp_sched_t for the runtime's SCHEDULE, without its modifier, or 0.  */

int
gompd_schedule_kind (const gompd_space_t *space, uint64_t schedule)
{
  const uint64_t kinds[]
      = { CONSTANT (space, GFS_STATIC), CONSTANT (space, GFS_DYNAMIC),
	  CONSTANT (space, GFS_GUIDED), CONSTANT (space, GFS_AUTO) };
  for (size_t i = 0; i < COUNT_OF (kinds); i++)
    if ((schedule & ~CONSTANT (space, GFS_MONOTONIC)) == kinds[i])
      return i + 1;
  return 0;
}
