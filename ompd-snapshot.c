/* Taking, reading and releasing a snapshot.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-snapshot.h"

#define FOREACH_TABLE(X) \
  X (threads)            \
  X (regions)            \
  X (tasks)              \
  X (loops)              \
  X (locks)              \
  X (depends)            \
  X (orderings)          \
  X (edges)              \
  X (findings)           \
  X (parts)              \
  X (devices)            \
  X (targets)            \
  X (mappings)

static ompd_rc_t
fill (gompd_snapshot_t *snapshot, const gompd_request_t *request)
{
  gompd_space_t *space = snapshot->base.space;
  CHECK_RET (GET_STRUCT (space, VARIABLE (space, gompd_runtime)->value,
			 gompd_runtime, &snapshot->runtime));
  CHECK_RET (gompd_add_threads (snapshot, request));
  CHECK_RET (gompd_add_queued_tasks (
      snapshot,
      request->flags & (GOMPD_REQUEST_TASKS | GOMPD_REQUEST_FINDINGS)));
  CHECK_RET (gompd_add_locks (snapshot));
  CHECK_RET (
      gompd_add_devices (snapshot, request->flags & GOMPD_REQUEST_MAPPINGS));
  if (request->flags & GOMPD_REQUEST_FINDINGS)
    CHECK_RET (gompd_add_findings (snapshot, request));
  return ompd_rc_ok;
}

ompd_rc_t
gompd_take_snapshot (ompd_address_space_handle_t *space,
		     const gompd_request_t *request,
		     gompd_snapshot_t **snapshot)
{
  CHECK (space, request, snapshot);
  if (request->size > sizeof *request || space->device != NULL)
    return ompd_rc_unsupported;
  if (request->size < sizeof *request
      || request->thread_count > GOMPD_MAX_THREADS
      || (request->thread_count > 0 && request->threads == NULL))
    return ompd_rc_bad_input;
  if (request->flags
      & ~(GOMPD_REQUEST_TASKS | GOMPD_REQUEST_FINDINGS
	  | GOMPD_REQUEST_MAPPINGS))
    return ompd_rc_unsupported;

  gompd_snapshot_t *made;
  CHECK_RET (
      gompd_new_handle (space, GOMPD_SNAPSHOT_HANDLE, sizeof *made, &made));
  ompd_rc_t rc = fill (made, request);
  if (rc == ompd_rc_ok)
    *snapshot = made;
  else
    gompd_rel_snapshot (made);
  return rc;
}

ompd_rc_t
gompd_rel_snapshot (gompd_snapshot_t *snapshot)
{
  CHECK_RET (gompd_check_handle (snapshot, GOMPD_SNAPSHOT_HANDLE));
#define FREE(name) gompd_free (snapshot->name.at);
  FOREACH_TABLE (FREE)
  FREE (thread_extras)
  FREE (region_extras)
  FREE (task_extras)
  FREE (target_extras)
  gompd_map_clear (&snapshot->thread_at);
  gompd_map_clear (&snapshot->thread_with_serial);
  gompd_map_clear (&snapshot->region_at);
  gompd_map_clear (&snapshot->task_at);
  gompd_map_clear (&snapshot->loop_at);
  gompd_map_clear (&snapshot->lock_at);
  return gompd_release_handle (snapshot, GOMPD_SNAPSHOT_HANDLE);
}

ompd_rc_t
gompd_get_table (gompd_snapshot_t *snapshot, gompd_table_t table,
		 const void **rows, ompd_size_t *count, ompd_size_t *stride)
{
  CHECK (snapshot, rows, count, stride);
  switch (table)
    {
#define GIVE(name)                       \
  case gompd_table_##name:               \
    *rows = snapshot->name.at;           \
    *count = snapshot->name.count;       \
    *stride = sizeof *snapshot->name.at; \
    return ompd_rc_ok;
      FOREACH_TABLE (GIVE)
    }
  return ompd_rc_unsupported;
}
