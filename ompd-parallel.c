/* Regions: parallel, teams and target ones, and the implicit one around
   each initial thread.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-helper.h"
#include "ompd-launch.h"
#include "read/records/constructs.h"
#include "read/records/stack.h"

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
