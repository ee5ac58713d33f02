/* The way back from a target region on a device to the host.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-launch.h"
#include "read/records/records.h"

/* Give in *FOUND the one region of SNAPSHOT that runs on DEVICE with
   ARGUMENTS.  Regions that map nothing all have the same.  */

static ompd_rc_t
find_target (const gompd_snapshot_t *snapshot, int64_t device,
	     ompd_addr_t arguments, const gompd_target_row_t **found)
{
  size_t matches = 0;
  for (size_t i = 0; i < snapshot->targets.count; i++)
    {
      const gompd_target_row_t *row = &snapshot->targets.at[i];
      CHECK_RET (row->status);
      if (row->device == device && row->state == gompd_target_running
	  && snapshot->records->arguments.at[i] == arguments)
	{
	  *found = row;
	  matches++;
	}
    }
  CHECK_SOUND (snapshot->process.whole);
  return matches == 1 ? ompd_rc_ok : ompd_rc_unavailable;
}

/* Give in *SPOT the task in row INDEX, if that is on a stack.  */

static ompd_rc_t
find_task (const gompd_snapshot_t *snapshot, int64_t index,
	   struct gompd_spot *spot)
{
  if (index == GOMPD_NONE || snapshot->tasks.at[index].thread == GOMPD_NONE)
    return ompd_rc_unavailable;

  /* Explicit tasks lie on one another, down to an implicit or initial one. */
  const gompd_task_row_t *task = &snapshot->tasks.at[index];
  const gompd_thread_row_t *thread = &snapshot->threads.at[task->thread];
  *spot = gompd_task_at (gompd_top_of (snapshot, task->thread));
  for (int64_t above = thread->task; above != index;)
    {
      CHECK_SOUND (above != GOMPD_NONE && spot->index != GOMPD_INITIAL);
      const gompd_task_row_t *row = &snapshot->tasks.at[above];
      above = gompd_is_explicit (*spot) ? row->scheduling_task
					: row->generating_task;
      *spot = gompd_task_at (gompd_below (*spot));
    }
  return ompd_rc_ok;
}

/* Give in *SPOT the region, or as KIND says the task, that met TARGET.  */

static ompd_rc_t
find_origin (const gompd_snapshot_t *snapshot,
	     const gompd_target_row_t *target, enum gompd_handle_kind kind,
	     struct gompd_spot *spot)
{
  CHECK_SOUND (target->task != GOMPD_NONE);
  const gompd_task_row_t *task = &snapshot->tasks.at[target->task];
  if (kind == GOMPD_PARALLEL_HANDLE)
    {
      *spot = snapshot->records->regions.at[task->region].spot;
      return ompd_rc_ok;
    }

  /* A target task is on no stack while the device works, so has no handle. */
  return find_task (snapshot,
		    task->kind == gompd_task_target ? task->generating_task
						    : target->task,
		    spot);
}

/* Store in *HANDLE a handle of KIND for the region or the task, on the host,
   that launched the block of THREAD on the device SPACE.  */

ompd_rc_t
gompd_refer_to_host (gompd_space_t *space, const struct gompd_thread *thread,
		     enum gompd_handle_kind kind, void *handle)
{
  gompd_space_t *host = space->device->host;
  if (host == NULL)
    return ompd_rc_stale_handle;

  ompd_addr_t arguments;
  gompd_snapshot_t *snapshot;
  gompd_request_t request
      = { .size = sizeof request, .flags = GOMPD_REQUEST_TASKS };
  CHECK_RET (
      GET_VALUE (space, thread->pthread, gompd_block, arguments, &arguments));
  CHECK_RET (gompd_take_snapshot (host, &request, &snapshot));

  const gompd_target_row_t *target = NULL;
  struct gompd_spot spot = { NULL, GOMPD_INITIAL };
  ompd_rc_t rc
      = find_target (snapshot, space->device->number, arguments, &target);
  if (rc == ompd_rc_ok)
    rc = find_origin (snapshot, target, kind, &spot);
  gompd_rel_snapshot (snapshot);
  CHECK_RET (rc);
  return gompd_refer_to (host, kind, spot, handle);
}
