/* A snapshot in the making: the public tables, and beside them what only
   the library needs.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_SNAPSHOT_H
#define OMPD_SNAPSHOT_H

#include "ompd-model.h"

#pragma GCC visibility push(hidden)

/* The private part of each row is at the same index in a vector of its own. */

struct gompd_thread_extra
{
  /* Null unless the runtime knows the thread.  */
  struct gompd_thread *thread;
  bool asleep;
};

struct gompd_region_extra
{
  struct gompd_spot spot;
  /* Its gomp_team, or 0.  */
  ompd_addr_t team;
  /* The team's task lock is free, so its queues can be read.  */
  bool steady;
  /* What the team counts, less the tasks that have been found.  */
  int64_t unfound;
};

struct gompd_task_extra
{
  /* Its gomp_task, or 0, and that task's taskgroup.  */
  ompd_addr_t address, taskgroup;
  /* Its parent waits for it before an undeferred task.  */
  bool awaited;
};

struct gompd_target_extra
{
  /* What the device's function got, if it runs.  */
  ompd_addr_t arguments;
};

struct gompd_snapshot
{
  struct gompd_handle base;
  /* A copy of gompd_runtime.  */
  struct gompd_struct runtime;
  /* Every OpenMP thread has a row, and all of those were read.  */
  bool whole;

  VECTOR (gompd_thread_row_t) threads;
  VECTOR (gompd_region_row_t) regions;
  VECTOR (gompd_task_row_t) tasks;
  VECTOR (gompd_loop_row_t) loops;
  VECTOR (gompd_lock_row_t) locks;
  VECTOR (gompd_depend_row_t) depends;
  VECTOR (gompd_ordering_row_t) orderings;
  VECTOR (gompd_edge_row_t) edges;
  VECTOR (gompd_finding_row_t) findings;
  VECTOR (gompd_part_row_t) parts;
  VECTOR (gompd_device_row_t) devices;
  VECTOR (gompd_target_row_t) targets;
  VECTOR (gompd_mapping_row_t) mappings;

  VECTOR (struct gompd_thread_extra) thread_extras;
  VECTOR (struct gompd_region_extra) region_extras;
  VECTOR (struct gompd_task_extra) task_extras;
  VECTOR (struct gompd_target_extra) target_extras;

  /* Rows, by the address of what they describe or by a thread's serial.  */
  struct gompd_map thread_at, thread_with_serial;
  struct gompd_map region_at, task_at, loop_at, lock_at;
};

#define RUNTIME(snapshot, field) \
  FIELD (&(snapshot)->runtime, gompd_runtime, field)

/* Damage is marked in a row and the work goes on; anything else ends it.  */

static inline bool
gompd_is_fatal (ompd_rc_t rc)
{
  return rc == ompd_rc_callback_error || rc == ompd_rc_nomem;
}

/* Make CALL, and if it finds damage, note that in the lvalue STATUS.  */
#define CHECK_ROW(status, call)    \
  do                               \
    {                              \
      ompd_rc_t row_rc = (call);   \
      if (gompd_is_fatal (row_rc)) \
	return row_rc;             \
      if (row_rc != ompd_rc_ok)    \
	(status) = row_rc;         \
    }                              \
  while (0)

/* ompd-rows.c */
extern ompd_rc_t gompd_add_threads (gompd_snapshot_t *,
				    const gompd_request_t *);
extern ompd_rc_t gompd_add_task (gompd_snapshot_t *, int64_t region,
				 gompd_task_kind_t, ompd_addr_t, int64_t *row);

/* ompd-queues.c */
extern ompd_rc_t gompd_add_queued_tasks (gompd_snapshot_t *, bool off_stack);

/* ompd-locks.c */
extern ompd_rc_t gompd_add_locks (gompd_snapshot_t *);

/* ompd-targets.c */
extern ompd_rc_t gompd_add_devices (gompd_snapshot_t *, bool with_mappings);
extern ompd_rc_t gompd_warn_of_fallbacks (gompd_snapshot_t *);

/* ompd-findings.c */
extern ompd_rc_t gompd_add_findings (gompd_snapshot_t *,
				     const gompd_request_t *);
extern ompd_rc_t gompd_begin_finding (gompd_snapshot_t *, gompd_finding_kind_t,
				      bool stuck, int64_t region,
				      int64_t value, int64_t limit);
extern ompd_rc_t gompd_add_part (gompd_snapshot_t *, gompd_role_t,
				 gompd_node_t, int64_t index);

/* ompd-hazards.c */
extern ompd_rc_t gompd_add_crashes (gompd_snapshot_t *,
				    const gompd_request_t *);
extern ompd_rc_t gompd_add_warnings (gompd_snapshot_t *,
				     const gompd_request_t *);

#pragma GCC visibility pop

#endif /* OMPD_SNAPSHOT_H */
