/* The reader of the records that our runtime keeps.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/reader.h"
#include "read/records/device-rows.h"
#include "read/records/lock-rows.h"
#include "read/records/queue-rows.h"
#include "read/records/thread-rows.h"
#include "read/records/waits.h"

/* Note what the analysis needs of the runtime's settings.  */

ompd_rc_t
gompd_read_settings (gompd_snapshot_t *snapshot)
{
  gompd_space_t *space = snapshot->base.space;
  uint64_t cancellation = GOMPD_NONE, cpus = GOMPD_NONE;
  CHECK_FATAL (GET_VARIABLE (space, gomp_cancel_var, &cancellation));
  CHECK_FATAL (GET_VARIABLE (space, gomp_available_cpus, &cpus));
  snapshot->process.cancellation = cancellation;
  snapshot->process.cpus
      = cpus <= GOMPD_MAX_THREADS ? (int64_t) cpus : GOMPD_NONE;
  return ompd_rc_ok;
}

static void
note_fork (gompd_snapshot_t *snapshot)
{
  snapshot->records->lost_pool = RUNTIME (snapshot, orphan_pool);
  snapshot->process.forked = RUNTIME (snapshot, forked);
  snapshot->process.has_lost_pool = snapshot->records->lost_pool != 0;
  snapshot->process.lost_threads = RUNTIME (snapshot, orphan_count);
}

/* Fill in SNAPSHOT, which has the tool's threads, as the request's FLAGS say.
 */

ompd_rc_t
gompd_read_records (gompd_snapshot_t *snapshot, uint64_t flags)
{
  gompd_space_t *space = snapshot->base.space;
  CHECK_RET (gompd_alloc (1, sizeof *snapshot->records, &snapshot->records));
  CHECK_RET (GET_STRUCT (space, VARIABLE (space, gompd_runtime)->value,
			 gompd_runtime, &snapshot->records->runtime));
  CHECK_RET (gompd_read_threads (snapshot));
  CHECK_RET (gompd_read_queues (
      snapshot, flags & (GOMPD_REQUEST_TASKS | GOMPD_REQUEST_FINDINGS)));
  ompd_addr_t critical = 0, atomic = 0;
  CHECK_FATAL (GET_VARIABLE (space, gompd_default_lock, &critical));
  CHECK_FATAL (GET_VARIABLE (space, gompd_atomic_lock, &atomic));
  CHECK_RET (gompd_read_locks (snapshot, critical, atomic));
  CHECK_RET (gompd_read_devices (snapshot, flags & GOMPD_REQUEST_MAPPINGS));
  if (!(flags & GOMPD_REQUEST_FINDINGS))
    return ompd_rc_ok;
  note_fork (snapshot);
  CHECK_RET (gompd_read_settings (snapshot));
  return gompd_resolve_waits (snapshot);
}

void
gompd_free_records (gompd_snapshot_t *snapshot)
{
  struct gompd_records *records = snapshot->records;
  if (records == NULL)
    return;
  gompd_free (records->threads.at);
  gompd_free (records->regions.at);
  gompd_free (records->tasks.at);
  gompd_free (records->arguments.at);
  gompd_map_clear (&records->thread_at);
  gompd_map_clear (&records->thread_with_serial);
  gompd_map_clear (&records->region_at);
  gompd_map_clear (&records->task_at);
  gompd_map_clear (&records->loop_at);
  gompd_map_clear (&records->lock_at);
  gompd_map_clear (&records->walked_groups);
  gompd_free (records);
}
