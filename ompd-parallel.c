/* Regions: parallel, teams and target ones, and the implicit one around
   each initial thread.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-model.h"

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
  ompd_addr_t releases, release;
  CHECK_RET (GET_VALUE (space, gompd_team_of (space, region), gomp_team,
			ordered_release, &releases));
  CHECK_RET (GET_POINTER (space, releases, thread_num, &release));
  CHECK_RET (gompd_find_thread (space, GOMPD_BY_THR,
				release - OFFSET (space, gomp_thread, release),
				&found.thread));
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

/* Give the region at or below SPOT in *HANDLE.  */

static ompd_rc_t
new_parallel_handle (gompd_space_t *space, struct gompd_spot spot,
		     ompd_parallel_handle_t **handle)
{
  return gompd_refer_to (space, GOMPD_PARALLEL_HANDLE, gompd_region_at (spot),
			 handle);
}

ompd_rc_t
ompd_get_curr_parallel_handle (ompd_thread_handle_t *thread,
			       ompd_parallel_handle_t **region)
{
  CHECK (thread, region);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&thread->to, &spot));
  CHECK_RET (gompd_load_stack (SPACE_OF (thread), spot.thread));
  if (gompd_is_idle (spot.thread))
    return ompd_rc_unavailable;
  return new_parallel_handle (SPACE_OF (thread), gompd_top (spot.thread),
			      region);
}

ompd_rc_t
ompd_get_enclosing_parallel_handle (ompd_parallel_handle_t *region,
				    ompd_parallel_handle_t **enclosing)
{
  CHECK (region, enclosing);
  if (region->to.is_outermost)
    return ompd_rc_unavailable;
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&region->to, &spot));
  if (spot.index == GOMPD_INITIAL)
    return ompd_rc_unavailable;
  if (gompd_is_launched (SPACE_OF (region), spot))
    return gompd_refer_to_host (SPACE_OF (region), spot.thread,
				GOMPD_PARALLEL_HANDLE, enclosing);
  return new_parallel_handle (SPACE_OF (region), gompd_below (spot),
			      enclosing);
}

ompd_rc_t
ompd_get_task_parallel_handle (ompd_task_handle_t *task,
			       ompd_parallel_handle_t **region)
{
  CHECK (task, region);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&task->to, &spot));
  return new_parallel_handle (SPACE_OF (task), spot, region);
}

ompd_rc_t
ompd_parallel_handle_compare (ompd_parallel_handle_t *a,
			      ompd_parallel_handle_t *b, int *cmp_value)
{
  CHECK (a, cmp_value);
  CHECK (b, cmp_value);
  *cmp_value = gompd_compare (&a->to, &b->to);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_rel_parallel_handle (ompd_parallel_handle_t *region)
{
  return gompd_release_handle (region, GOMPD_PARALLEL_HANDLE);
}
