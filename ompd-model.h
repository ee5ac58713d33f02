/* The library's picture of a program: its threads, and the stack of
   activities on each.  Regions and tasks are places on those stacks.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_MODEL_H
#define OMPD_MODEL_H

#include "ompd-helper.h"

#pragma GCC visibility push(hidden)

/* A copy of the runtime's struct gompd_activity.  */
struct gompd_activity
{
  /* 0 for a worker's part in a team that it has yet to begin, or has left.  */
  ompd_addr_t address;
  /* With ID, what it is known by: its address, or its region's record.  */
  ompd_addr_t key;
  uint64_t id;
  ompd_addr_t object, detail;
  uint32_t number;
  enum gompd_activity_kind kind;
  enum gompd_phase phase;
  /* The nearest region and task at or below it.  */
  int32_t region, task;
};

/* A thread, which stays as it is from its first use in a call of the tool's
   to the end of that call.  */
struct gompd_thread
{
  ompd_addr_t address, next, thr;
  uint64_t pthread, lwp, serial;
  bool worker, main;
  /* It stayed in the parent of a fork; only its memory is here.  */
  bool ghost;

  /* What the stack was when RECORDS were read, and what it is now.  */
  struct gompd_version
  {
    ompd_addr_t top;
    uint64_t stamp;
  } read, now;
  VECTOR (struct gompd_activity) records;

  /* The activities, oldest first: RECORDS, unless the team of a worker knows
     better.  GUEST then stands in for them.  */
  const struct gompd_activity *stack;
  int32_t depth;
  struct gompd_activity guest;

  /* The last calls to read it, see it listed, read RECORDS and set STACK.  */
  uint64_t read_in, listed_in, records_in, loaded_in;
  /* The call in which a snapshot last took in its stack, and how that went. */
  uint64_t added_in;
  ompd_rc_t outcome;
};

/* Below all its activities, a thread has its initial task, in an implicit
   region.  */
#define GOMPD_INITIAL (-1)

/* A region or a task: activity INDEX of THREAD.  */
struct gompd_spot
{
  struct gompd_thread *thread;
  int32_t index;
};

/* The activity at SPOT, which is not GOMPD_INITIAL.  */

static inline const struct gompd_activity *
gompd_at (struct gompd_spot spot)
{
  return &spot.thread->stack[spot.index];
}

static inline bool
gompd_is (struct gompd_spot spot, enum gompd_activity_kind kind)
{
  return spot.index != GOMPD_INITIAL && gompd_at (spot)->kind == kind;
}

static inline bool
gompd_is_explicit (struct gompd_spot task)
{
  return gompd_is (task, GOMPD_UNDEFERRED) || gompd_is (task, GOMPD_DEFERRED);
}

static inline bool
gompd_in_team (struct gompd_spot spot)
{
  return gompd_is (spot, GOMPD_PARALLEL) || gompd_is (spot, GOMPD_MEMBER);
}

static inline struct gompd_spot
gompd_top (struct gompd_thread *thread)
{
  return (struct gompd_spot){ thread, thread->depth - 1 };
}

static inline struct gompd_spot
gompd_below (struct gompd_spot spot)
{
  return (struct gompd_spot){ spot.thread, spot.index - 1 };
}

/* The nearest region, and the nearest task, at or below SPOT.  In a worker
   the region is its GOMPD_MEMBER activity.  */

static inline struct gompd_spot
gompd_region_at (struct gompd_spot spot)
{
  if (spot.index != GOMPD_INITIAL)
    spot.index = gompd_at (spot)->region;
  return spot;
}

static inline struct gompd_spot
gompd_task_at (struct gompd_spot spot)
{
  if (spot.index != GOMPD_INITIAL)
    spot.index = gompd_at (spot)->task;
  return spot;
}

static inline bool
gompd_is_idle (const struct gompd_thread *thread)
{
  return thread->worker && thread->depth == 0;
}

/* What a handle keeps, to find a spot again or learn that it has ended.  KEY
   and ID are the activity's, or the address and serial number of a thread.  */
struct gompd_reference
{
  struct gompd_handle base;
  ompd_addr_t thread, key;
  uint64_t id;
  /* Tells the implicit tasks of one region apart.  */
  uint32_t thread_num;
  /* It is the main thread's implicit region, which surrounds the whole program
     and so never ends.  */
  bool is_outermost;
  /* Where to look first.  */
  int32_t index;
  /* 1 plus the grid, if each block of a device has a record of this.  */
  uint64_t grid;
};

struct _ompd_thread_handle
{
  struct gompd_reference to;
};

struct _ompd_parallel_handle
{
  struct gompd_reference to;
};

struct _ompd_task_handle
{
  struct gompd_reference to;
};

#define SPACE_OF(handle) ((handle)->to.base.space)

/* ompd-registry.c */

enum gompd_key
{
  GOMPD_BY_ADDRESS,
  GOMPD_BY_THR,
  GOMPD_BY_PTHREAD,
  GOMPD_BY_LWP,
  GOMPD_KEYS
};

extern ompd_rc_t gompd_new_registry (gompd_space_t *);
extern void gompd_free_registry (gompd_space_t *);
extern ompd_rc_t gompd_find_thread (gompd_space_t *, enum gompd_key, uint64_t,
				    struct gompd_thread **);
extern ompd_rc_t gompd_find_primary (gompd_space_t *, ompd_addr_t,
				     struct gompd_thread **);
extern ompd_rc_t gompd_index_block (gompd_space_t *, ompd_addr_t first);
extern ompd_rc_t gompd_list_threads (gompd_space_t *,
				     struct gompd_thread *const **, size_t *);

/* ompd-stack.c */

extern ompd_rc_t gompd_load_stack (gompd_space_t *, struct gompd_thread *);
extern ompd_rc_t gompd_refer_to (gompd_space_t *, enum gompd_handle_kind,
				 struct gompd_spot, void *handle);
extern ompd_rc_t gompd_resolve (const struct gompd_reference *,
				struct gompd_spot *);
extern int gompd_compare (const struct gompd_reference *,
			  const struct gompd_reference *);
extern ompd_rc_t gompd_primary_spot (gompd_space_t *, struct gompd_spot,
				     struct gompd_spot *);

/* ompd-parallel.c.  A REGION is a spot in its primary thread.  */

extern ompd_addr_t gompd_team_of (const gompd_space_t *, struct gompd_spot);
extern uint32_t gompd_team_size (struct gompd_spot region);
extern ompd_team_generator_t gompd_generator (struct gompd_spot region);
extern ompd_rc_t gompd_find_member (gompd_space_t *, struct gompd_spot region,
				    uint32_t thread_num, struct gompd_spot *);
extern ompd_rc_t gompd_get_levels (gompd_space_t *, struct gompd_spot region,
				   uint64_t *level, uint64_t *active_level);

/* ompd-task.c */

extern uint32_t gompd_thread_num (struct gompd_spot task);
extern ompd_addr_t gompd_implicit_task (const gompd_space_t *,
					ompd_addr_t team, uint32_t thread_num);
extern ompd_addr_t gompd_thr_of (struct gompd_spot task);
extern ompd_addr_t gompd_team_state_of (const gompd_space_t *,
					struct gompd_spot task);
extern ompd_rc_t gompd_task_address (gompd_space_t *, struct gompd_spot task,
				     ompd_addr_t *);
extern ompd_rc_t gompd_get_icvs (gompd_space_t *, struct gompd_spot task,
				 struct gompd_struct *);
extern ompd_rc_t gompd_target_function (gompd_space_t *, ompd_addr_t task,
					ompd_addr_t *);
extern void gompd_task_frames (struct gompd_spot task, ompd_frame_info_t *exit,
			       ompd_frame_info_t *enter);

/* ompd-device.c and ompd-launch.c */

/* What the address space of a device has beyond the host's.  */
struct gompd_device
{
  /* Null once the tool has released it.  */
  gompd_space_t *host;
  int64_t number;
  /* The segment of a block's own memory.  */
  ompd_seg_t block_segment;
  /* A device's threads do not record their coordinates, so these are the
     tool's, for one thread of each block.  BLOCK_AT maps a block to them.  */
  VECTOR (ompd_cudathread_coord_t) blocks;
  struct gompd_map block_at;
};

/* Is SPOT where a block of a device begins?  Below it is the host.  */

static inline bool
gompd_is_launched (const gompd_space_t *space, struct gompd_spot spot)
{
  return space->device != NULL && gompd_is (spot, GOMPD_TARGET);
}

extern void gompd_close_devices (gompd_space_t *);
extern ompd_rc_t gompd_get_device_thread (gompd_space_t *, ompd_thread_id_t,
					  ompd_size_t, const void *,
					  ompd_thread_handle_t **);
extern ompd_rc_t gompd_get_device_thread_id (ompd_thread_handle_t *,
					     ompd_thread_id_t, ompd_size_t,
					     void *);
extern ompd_rc_t gompd_coordinates (const gompd_space_t *,
				    const struct gompd_thread *,
				    ompd_cudathread_coord_t *);
extern ompd_rc_t gompd_refer_to_host (gompd_space_t *,
				      const struct gompd_thread *,
				      enum gompd_handle_kind, void *handle);

/* ompd-settings.c */

extern int gompd_schedule_kind (const gompd_space_t *, uint64_t schedule);

/* ompd-state.c */

struct gompd_state
{
  ompt_state_t state;
  gompd_wait_t wait;
  ompd_wait_id_t id;
  /* In a wait for tasks or an event: it has not been woken yet.  */
  bool asleep;
};

extern ompd_rc_t gompd_get_state (gompd_space_t *, struct gompd_thread *,
				  struct gompd_state *);

#pragma GCC visibility pop

#endif /* OMPD_MODEL_H */
