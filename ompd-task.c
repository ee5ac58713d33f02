/* Tasks that are on a thread's stack: their relatives, functions and frames.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-helper.h"
#include "ompd-launch.h"
#include "read/records/constructs.h"
#include "read/records/stack.h"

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
      CHECK_RET (gompd_find_parent (space, spot, &spot));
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
  if (!gompd_is_explicit (spot) || gompd_at (spot)->follows_gap)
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

  /* There the records lie on a stack of data, apart from the calls.  An
     unpatched libgomp has none at all.  */
  if (SPACE_OF (task)->device != NULL || SPACE_OF (task)->stock != NULL)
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
