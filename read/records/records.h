/* What the reader of our runtime's records keeps beside a snapshot's rows.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_RECORDS_H
#define GOMPD_RECORDS_H

#include "read/records/model.h"
#include "snapshot/rows.h"

struct gompd_region_extra
{
  struct gompd_spot spot;
  /* Its gomp_team, or 0.  */
  ompd_addr_t team;
  /* The team's task lock is free, so its queues can be read.  */
  bool steady;
  /* What the team counts, less the tasks that have been found.  */
  int64_t unfound;
  /* How many of those found are detached.  */
  int64_t detached;
};

struct gompd_records
{
  /* A copy of gompd_runtime.  */
  struct gompd_struct runtime;
  /* The pool whose workers stayed in the parent of a fork, or 0.  */
  ompd_addr_t lost_pool;

  /* For each thread: null unless the runtime knows it.  */
  VECTOR (struct gompd_thread *) threads;
  VECTOR (struct gompd_region_extra) regions;
  /* For each task: its gomp_task, or 0.  */
  VECTOR (ompd_addr_t) tasks;
  /* For each target: what the device's function got, if it runs.  */
  VECTOR (ompd_addr_t) arguments;

  /* Rows, by the address of what they describe or by a thread's serial.  */
  struct gompd_map thread_at, thread_with_serial;
  struct gompd_map region_at, task_at, loop_at, lock_at;
  struct gompd_map walked_groups;
};

#define RUNTIME(snapshot, field) \
  FIELD (&(snapshot)->records->runtime, gompd_runtime, field)

/* The newest activity of the thread in row INDEX.  */

static inline struct gompd_spot
gompd_top_of (const gompd_snapshot_t *snapshot, int64_t index)
{
  return gompd_top (snapshot->records->threads.at[index]);
}

#endif /* GOMPD_RECORDS_H */
