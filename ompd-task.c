/* Tasks that are on a thread's stack: their relatives, functions and frames.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-model.h"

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

static ompd_rc_t
find_parent (gompd_space_t *space, struct gompd_spot task,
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

/* Give the task at or below SPOT in *HANDLE.  */

static ompd_rc_t
new_task_handle (gompd_space_t *space, struct gompd_spot spot,
		 ompd_task_handle_t **handle)
{
  return gompd_refer_to (space, GOMPD_TASK_HANDLE, gompd_task_at (spot),
			 handle);
}

ompd_rc_t
ompd_get_curr_task_handle (ompd_thread_handle_t *thread,
			   ompd_task_handle_t **task)
{
  CHECK (thread, task);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&thread->to, &spot));
  CHECK_RET (gompd_load_stack (SPACE_OF (thread), spot.thread));
  if (gompd_is_idle (spot.thread))
    return ompd_rc_unavailable;
  return new_task_handle (SPACE_OF (thread), gompd_top (spot.thread), task);
}

ompd_rc_t
ompd_get_generating_task_handle (ompd_task_handle_t *task,
				 ompd_task_handle_t **generating)
{
  CHECK (task, generating);
  gompd_space_t *space = SPACE_OF (task);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&task->to, &spot));
  if (spot.index == GOMPD_INITIAL)
    return ompd_rc_unavailable;
  if (gompd_is_launched (space, spot))
    return gompd_refer_to_host (space, spot.thread, GOMPD_TASK_HANDLE,
				generating);
  if (gompd_is (spot, GOMPD_DEFERRED))
    {
      CHECK_RET (find_parent (space, spot, &spot));
      return new_task_handle (space, spot, generating);
    }
  CHECK_RET (gompd_primary_spot (space, spot, &spot));
  return new_task_handle (space, gompd_below (spot), generating);
}

ompd_rc_t
ompd_get_scheduling_task_handle (ompd_task_handle_t *task,
				 ompd_task_handle_t **scheduling)
{
  CHECK (task, scheduling);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&task->to, &spot));
  if (!gompd_is_explicit (spot))
    return ompd_rc_unavailable;
  return new_task_handle (SPACE_OF (task), gompd_below (spot), scheduling);
}

ompd_rc_t
ompd_get_task_in_parallel (ompd_parallel_handle_t *region, int thread_num,
			   ompd_task_handle_t **task)
{
  CHECK (region, task);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&region->to, &spot));
  CHECK_RET (gompd_find_member (SPACE_OF (region), spot, thread_num, &spot));
  return new_task_handle (SPACE_OF (region), spot, task);
}

ompd_rc_t
ompd_get_task_function (ompd_task_handle_t *task, ompd_address_t *entry_point)
{
  CHECK (task, entry_point);
  gompd_space_t *space = SPACE_OF (task);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&task->to, &spot));
  if (spot.index == GOMPD_INITIAL)
    return ompd_rc_unavailable;
  CHECK_RET (gompd_primary_spot (space, spot, &spot));

  const struct gompd_activity *activity = gompd_at (spot);
  ompd_addr_t function
      = gompd_is_explicit (spot) ? activity->detail : activity->object;
  if (function == 0 && gompd_is (spot, GOMPD_DEFERRED))
    CHECK_RET (gompd_target_function (space, activity->object, &function));
  if (function == 0)
    return ompd_rc_unavailable;
  *entry_point = (ompd_address_t){ space->code_segment, function };
  return ompd_rc_ok;
}

ompd_rc_t
ompd_get_task_frame (ompd_task_handle_t *task, ompd_frame_info_t *exit_frame,
		     ompd_frame_info_t *enter_frame)
{
  CHECK (task, exit_frame, enter_frame);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&task->to, &spot));

  /* There the records lie on a stack of data, apart from the calls.  */
  if (SPACE_OF (task)->device != NULL)
    return ompd_rc_unavailable;
  gompd_task_frames (spot, exit_frame, enter_frame);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_task_handle_compare (ompd_task_handle_t *a, ompd_task_handle_t *b,
			  int *cmp_value)
{
  CHECK (a, cmp_value);
  CHECK (b, cmp_value);
  *cmp_value = gompd_compare (&a->to, &b->to);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_rel_task_handle (ompd_task_handle_t *task)
{
  return gompd_release_handle (task, GOMPD_TASK_HANDLE);
}
