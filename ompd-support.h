/* The hooks through which libgomp keeps the records of ompd-records.h.  Those
   in capitals are declarations, and last to the end of their block.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_SUPPORT_H
#define OMPD_SUPPORT_H

#ifdef LIBGOMP_OMPD

/* A futex has room for an owner; a pthread mutex has none.  */
#define GOMPD_LOCKS_NAME_OWNER GOMP_MUTEX_INIT_0

#define GOMPD_INLINE static inline __attribute__ ((always_inline))
#define GOMPD_UNTIL(end) __attribute__ ((cleanup (end)))

/* For a function that records the frame of its caller.  */
#define GOMPD_IN_CALLER inline __attribute__ ((always_inline))

/* Make the file's static mutex NAME known to the layout table.  */
#define GOMPD_EXPOSE(name) gomp_mutex_t *const gompd_##name = &name

#define GOMPD_FOREACH_BREAKPOINT(X) \
  X (thread_begin)                  \
  X (thread_end)                    \
  X (parallel_begin)                \
  X (parallel_end)                  \
  X (task_begin)                    \
  X (task_end)                      \
  X (teams_begin)                   \
  X (teams_end)                     \
  X (target_begin)                  \
  X (target_end)                    \
  X (device_begin)                  \
  X (device_end)

extern const struct gompd_layout gompd_layout;

#pragma GCC visibility push(hidden)

#define GOMPD_DECLARE_BREAKPOINT(name) extern void gompd_bp_##name (void);
GOMPD_FOREACH_BREAKPOINT (GOMPD_DECLARE_BREAKPOINT)

extern struct gompd_runtime gompd_runtime;
extern gomp_mutex_t *const gompd_default_lock, *const gompd_atomic_lock;

extern void gompd_initialize (unsigned long, int);
extern void gompd_list_loader (void);
extern void gompd_thread_begin (void);
extern void gompd_loud_task_begin (struct gompd_activity *);
extern void gompd_loud_task_end (struct gompd_activity *);
extern void gompd_teams_begin (struct gompd_league *, void (*) (void *));
extern void gompd_team_begin (struct gompd_league *);
extern void gompd_teams_end (struct gompd_league *);
extern void gompd_target_teams (bool, bool);
extern void gompd_target_begin (struct gompd_target *, void (*) (void *),
				struct gomp_thread *);
extern void gompd_target_run (void);
extern void gompd_target_end (void);
extern void gompd_mutex_lock_slow (gomp_mutex_t *, int, int);

#if defined HAVE_TLS || defined USE_EMUTLS
extern __thread struct gompd_thread gompd_tls_data;

GOMPD_INLINE struct gompd_thread *
gompd_self (void)
{
  return &gompd_tls_data;
}
#else
extern struct gompd_thread *gompd_self (void);
#endif

#pragma GCC visibility pop

/* Pass the breakpoint NAME, if OMP_DEBUG asks for it.  */
#define gompd_pass(name) \
  (__builtin_expect (gompd_runtime.debug, 0) ? gompd_bp_##name () : (void) 0)

/* A debugger sees the stores in program order, so only the compiler has to
   be kept from moving or dropping them.  */
#define gompd_order() __atomic_signal_fence (MEMMODEL_SEQ_CST)

/* Make sure that the calling thread is known as an OpenMP thread.  */

GOMPD_INLINE void
gompd_use_thread (void)
{
  if (__builtin_expect (gompd_self ()->serial == 0, 0))
    gompd_thread_begin ();
}

GOMPD_INLINE void
gompd_worker_begin (void)
{
  gompd_self ()->worker = true;
  gompd_thread_begin ();
}

/* Link ACTIVITY, of KIND, above the thread's newest, for gompd_publish.  */

GOMPD_INLINE void
gompd_prepare (struct gompd_activity *activity, int kind, const void *object)
{
  struct gompd_thread *self = gompd_self ();
  self->link.stamp++;
  gompd_order ();
  activity->link = self->link;
  activity->kind = kind;
  activity->object = object;
}

GOMPD_INLINE void
gompd_publish (struct gompd_activity *activity)
{
  gompd_order ();
  gompd_self ()->link.top = activity;
  gompd_order ();
}

GOMPD_INLINE void
gompd_pop (struct gompd_activity *activity)
{
  gompd_order ();
  gompd_self ()->link.top = activity->link.top;
  gompd_order ();
}

GOMPD_INLINE void
gompd_set_phase (struct gompd_activity *activity, enum gompd_phase phase)
{
  gompd_order ();
  activity->phase = phase;
  gompd_order ();
  gompd_self ()->link.stamp++;
  gompd_order ();
}

/* Waits.  */

GOMPD_INLINE void
gompd_wait_begin (struct gompd_activity *wait, int kind, const void *object,
		  unsigned number)
{
  gompd_prepare (wait, kind, object);
  wait->number = number;
  gompd_publish (wait);
}

#define GOMPD_NUMBERED_WAIT(kind, object, number)           \
  struct gompd_activity gompd_wait GOMPD_UNTIL (gompd_pop); \
  gompd_wait_begin (&gompd_wait, kind, object, number)

#define GOMPD_WAIT(kind, object) GOMPD_NUMBERED_WAIT (kind, object, 0)

#define GOMPD_DETAILED_WAIT(kind, object, what)             \
  struct gompd_activity gompd_wait GOMPD_UNTIL (gompd_pop); \
  gompd_wait.detail = (const void *) (what);                \
  gompd_wait_begin (&gompd_wait, kind, object, 0)

/* Only a thread that has to wait records a barrier.  It learns which kind
   from gompd_next_barrier, or from its region's phase.  */
#define GOMPD_BARRIER_WAIT(bar, state) \
  GOMPD_NUMBERED_WAIT (gompd_self ()->barrier, bar, state)

#define gompd_next_barrier(kind) (gompd_self ()->barrier = (kind))

/* Locks.  */

GOMPD_INLINE int
gompd_lock_word (void)
{
  gompd_use_thread ();
  return gompd_self ()->serial;
}

/* As gomp_mutex_lock, for a MUTEX of KIND that the program can see.  */

GOMPD_INLINE void
gompd_mutex_lock (gomp_mutex_t *mutex, int kind)
{
#if GOMPD_LOCKS_NAME_OWNER
  int serial = gompd_self ()->serial, seen = 0;
  if (__builtin_expect (serial == 0, 0)
      || !__atomic_compare_exchange_n (mutex, &seen, serial, false,
				       MEMMODEL_ACQUIRE, MEMMODEL_RELAXED))
    gompd_mutex_lock_slow (mutex, seen, kind);
#else
  gompd_use_thread ();
  GOMPD_WAIT (kind, mutex);
  gomp_mutex_lock (mutex);
#endif
}

/* Parallel regions, in the primary thread.  */

#define gompd_ask_threads(count) (gompd_self ()->requested = (count))
#define gompd_new_team(team) ((team)->ompd.detached = NULL)

/* The runtime fills in only the parts of WS that its construct needs.  No
   loop keeps this schedule, so it marks the other constructs.  */
#define gompd_new_work_share(ws) ((ws)->sched = GFS_RUNTIME)

/* THR is about to join TEAM, which will run FN.  */

GOMPD_INLINE void
gompd_parallel_begin (struct gomp_thread *thr, struct gomp_team *team,
		      void (*fn) (void *))
{
  struct gompd_activity *region = &team->ompd.activity;
  gompd_use_thread ();
  team->ompd.primary = gompd_self ();
  team->ompd.encountering = thr->task;
  team->ompd.requested = gompd_self ()->requested;
  gompd_prepare (region, GOMPD_PARALLEL, (const void *) fn);
  region->phase = GOMPD_STARTING;
  region->number = team->nthreads;
  region->detail = __builtin_dwarf_cfa ();
  gompd_publish (region);
  gompd_pass (parallel_begin);
}

#define gompd_parallel_gather(team) \
  gompd_set_phase (&(team)->ompd.activity, GOMPD_GATHERING)

/* The entry point that this is inlined into has started its team.  */

GOMPD_INLINE void
gompd_parallel_run (void)
{
  struct gompd_activity *region = gompd_self ()->link.top;
  region->detail = __builtin_dwarf_cfa ();
  gompd_set_phase (region, GOMPD_RUNNING);
  gompd_pass (task_begin);
}

GOMPD_INLINE void
gompd_implicit_task_end (struct gompd_activity *activity)
{
  gompd_pass (task_end);
  gompd_next_barrier (GOMPD_INTERNAL_BARRIER);
  gompd_set_phase (activity, GOMPD_CLOSING);
}

/* A team at level 0 only lends a task queue to serial code.  */

GOMPD_INLINE void
gompd_parallel_close (struct gomp_thread *thr, struct gomp_team *team)
{
  if (__builtin_expect (thr->ts.level != 0, 1))
    gompd_implicit_task_end (&team->ompd.activity);
  else
    gompd_next_barrier (GOMPD_INTERNAL_BARRIER);
}

GOMPD_INLINE void
gompd_parallel_end (struct gomp_team *team)
{
  struct gompd_activity *region = &team->ompd.activity;
  if (__builtin_expect (gompd_self ()->link.top != region, 0))
    return;
  if (__builtin_expect (gompd_runtime.debug, 0))
    {
      gompd_set_phase (region, GOMPD_ENDING);
      gompd_bp_parallel_end ();
    }
  gompd_pop (region);
}

/* Parallel regions, in a worker.  The record is on the worker's stack, since
   the team may be gone by the time it leaves the final barrier.  */

#define GOMPD_ACTIVITY(name) struct gompd_activity name

/* THR is about to call its function on DATA.  The functions that dismiss a
   worker get the pool, and a team that has ended.  */

GOMPD_INLINE void
gompd_member_begin (struct gompd_activity *member, struct gomp_thread *thr,
		    const void *data)
{
  struct gomp_team *team = thr->ts.team;
  if (__builtin_expect (data == thr->thread_pool && data != NULL, 0))
    return;
  gompd_prepare (member, GOMPD_MEMBER, team);
  member->link.stamp = team->ompd.activity.link.stamp;
  member->phase = GOMPD_RUNNING;
  member->number = thr->ts.team_id;
  member->detail = team->ompd.primary;
  gompd_publish (member);
  gompd_pass (task_begin);
}

/* Explicit tasks.  */

GOMPD_INLINE void
gompd_task_begin (struct gompd_activity *activity, int kind,
		  struct gomp_task *task, void (*fn) (void *))
{
  activity->detail = (const void *) fn;
  gompd_prepare (activity, kind, task);
  if (__builtin_expect (gompd_self ()->quiet, 1))
    gompd_publish (activity);
  else
    gompd_loud_task_begin (activity);
}

GOMPD_INLINE void
gompd_task_end (struct gompd_activity *activity)
{
  if (__builtin_expect (gompd_runtime.debug, 0))
    gompd_loud_task_end (activity);
  gompd_pop (activity);
}

/* The thread runs TASK, of KIND, whose body is FN.  */
#define GOMPD_TASK(kind, task, fn)                               \
  struct gompd_activity gompd_task GOMPD_UNTIL (gompd_task_end); \
  gompd_task_begin (&gompd_task, kind, task, fn)

/* A detached TASK is out of TEAM's queue, so that node is free for our list.
   The caller holds the task lock.  */

GOMPD_INLINE void
gompd_detach (struct gomp_team *team, struct gomp_task *task)
{
  struct priority_node *node = &task->pnode[PQ_TEAM];
  node->prev = NULL;
  node->next = team->ompd.detached;
  if (node->next)
    node->next->prev = node;
  team->ompd.detached = node;
}

GOMPD_INLINE void
gompd_fulfill_detached (struct gomp_team *team, struct gomp_task *task)
{
  struct priority_node *node = &task->pnode[PQ_TEAM];
  *(node->prev ? &node->prev->next : &team->ompd.detached) = node->next;
  if (node->next)
    node->next->prev = node->prev;
}

/* A semaphore looks the same before its post and after the wait for it, so
   the fact goes into a flag that an undeferred TASK has no other use for.  */
#define gompd_fulfill_undeferred(task) ((task)->copy_ctors_done = true)

/* Teams and target regions that run on the host.  */

#define GOMPD_TEAMS_REGION(league, fn)                      \
  struct gompd_league league GOMPD_UNTIL (gompd_teams_end); \
  gompd_teams_begin (&league, fn)

GOMPD_INLINE void
gompd_target_pop (struct gompd_target *target)
{
  gompd_pop (&target->activity);
}

#define GOMPD_TARGET_REGION(fn, saved_thr)                         \
  struct gompd_target gompd_target GOMPD_UNTIL (gompd_target_pop); \
  gompd_target_begin (&gompd_target, fn, saved_thr)

GOMPD_INLINE void
gompd_found_devices (struct gomp_device_descr *devices, int count)
{
  gompd_runtime.devices = devices;
  gompd_runtime.device_count = count;
  gompd_order ();
  gompd_runtime.devices_known = true;
}

#else /* !LIBGOMP_OMPD */

#define GOMPD_IN_CALLER
#define GOMPD_EXPOSE(name) struct gompd_runtime
#define GOMPD_WAIT(kind, object) ((void) 0)
#define GOMPD_DETAILED_WAIT(kind, object, what) ((void) 0)
#define GOMPD_BARRIER_WAIT(bar, state) ((void) 0)
#define GOMPD_ACTIVITY(name) ((void) 0)
#define GOMPD_TASK(kind, task, fn) ((void) 0)
#define GOMPD_TEAMS_REGION(league, fn) ((void) 0)
#define GOMPD_TARGET_REGION(fn, saved_thr) ((void) 0)
#define gompd_initialize(stacksize, wait_policy) ((void) 0)
#define gompd_pass(name) ((void) 0)
#define gompd_use_thread() ((void) 0)
#define gompd_worker_begin() ((void) 0)
#define gompd_pop(activity) ((void) 0)
#define gompd_next_barrier(kind) ((void) 0)
#define gompd_lock_word() 1
#define gompd_mutex_lock(mutex, kind) gomp_mutex_lock (mutex)
#define gompd_ask_threads(count) ((void) 0)
#define gompd_new_team(team) ((void) 0)
#define gompd_new_work_share(ws) ((void) 0)
#define gompd_parallel_begin(thr, team, fn) ((void) 0)
#define gompd_parallel_gather(team) ((void) 0)
#define gompd_parallel_run() ((void) 0)
#define gompd_parallel_close(thr, team) ((void) 0)
#define gompd_parallel_end(team) ((void) 0)
#define gompd_member_begin(member, thr, data) ((void) 0)
#define gompd_implicit_task_end(activity) ((void) 0)
#define gompd_detach(team, task) ((void) 0)
#define gompd_fulfill_detached(team, task) ((void) 0)
#define gompd_fulfill_undeferred(task) ((void) 0)
#define gompd_team_begin(league) ((void) 0)
#define gompd_target_teams(first, more) ((void) 0)
#define gompd_target_run() ((void) 0)
#define gompd_target_end() ((void) 0)
#define gompd_found_devices(devices, count) ((void) 0)

#endif /* LIBGOMP_OMPD */
#endif /* OMPD_SUPPORT_H */
