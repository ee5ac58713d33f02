/* What each kind of wait needs in order to end: the edges of the wait-for
   graph.  A node without edges can go on, unless it is doomed.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-graph.h"

/* Add the edge from row FROM of kind FROM_KIND to row TO of kind TO_KIND.  */
#define NEEDS(graph, from_kind, from, to_kind, to)                           \
  APPEND ((graph)->arcs, { gompd_node (graph, gompd_node_##from_kind, from), \
			   gompd_node (graph, gompd_node_##to_kind, to) })

#define VERTEX(graph, kind, row) \
  (&(graph)->nodes[gompd_node (graph, gompd_node_##kind, row)])

/* What the first pass, over the threads, learns for the later ones.  */
struct waits
{
  struct gompd_graph *graph;
  gompd_snapshot_t *snapshot;
  /* By thread: it waits for the current barrier of its region.  */
  bool *arrived;
  /* By region: some thread does, and some does that is not at the end.  */
  bool *barrier_used, *barrier_inside;
  /* The thread that is asleep at the end of a taskgroup.  */
  struct gompd_map taskgroup_waiter;
  /* By region, plus one: see add_any_member.  */
  struct gompd_map doacross_waiter;
};

static const struct gompd_activity *
wait_of (const gompd_snapshot_t *snapshot, int64_t thread)
{
  return gompd_at (gompd_top (snapshot->thread_extras.at[thread].thread));
}

/* The thread with THREAD_NUM in REGION, or GOMPD_NONE.  */

static int64_t
member_of (const gompd_snapshot_t *snapshot, int64_t region,
	   uint64_t thread_num)
{
  const gompd_region_row_t *row = &snapshot->regions.at[region];
  if (thread_num >= (uint64_t) row->size)
    return GOMPD_NONE;
  return snapshot->tasks.at[row->first_task + thread_num].thread;
}

static ompd_rc_t
add_lock_wait (struct waits *waits, int64_t thread)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  int64_t lock = snapshot->threads.at[thread].lock;
  bool held_before = wait_of (snapshot, thread)->number;
  if (snapshot->locks.at[lock].owner == thread && !held_before)
    return ompd_rc_ok;
  return NEEDS (waits->graph, thread, thread, lock, lock);
}

/* A barrier whose generation has moved on is over, though its waiters may not
   have woken.  */

static ompd_rc_t
add_barrier_wait (struct waits *waits, int64_t thread)
{
  gompd_snapshot_t *snapshot = waits->snapshot;
  gompd_space_t *space = snapshot->base.space;
  const gompd_thread_row_t *row = &snapshot->threads.at[thread];
  ompd_addr_t team = snapshot->region_extras.at[row->region].team;
  if (row->wait_id != team + OFFSET (space, gomp_team, barrier))
    return ompd_rc_ok;

  uint64_t generation;
  bool inside = row->wait == gompd_wait_barrier;
  CHECK_RET (GET_VALUE (space, team, gomp_team, generation, &generation));
  uint32_t awaited = wait_of (snapshot, thread)->number;
  if ((generation ^ awaited) >= CONSTANT (space, BAR_INCR)
      || (awaited & GOMPD_CANCELLABLE
	  && generation & CONSTANT (space, BAR_CANCELLED)))
    return ompd_rc_ok;

  waits->arrived[thread] = waits->barrier_used[row->region] = true;
  waits->barrier_inside[row->region] |= inside;
  return NEEDS (waits->graph, thread, thread, barrier, row->region);
}

/* Only a region at the outermost level uses the pool.  */

static ompd_rc_t
add_pool_wait (struct waits *waits, int64_t thread)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  const gompd_thread_row_t *row = &snapshot->threads.at[thread];
  ompd_addr_t pool = row->wait_id;
  if (wait_of (snapshot, thread)->kind == GOMPD_PARALLEL)
    {
      if (snapshot->regions.at[row->region].level != 1)
	return ompd_rc_ok;
      CHECK_RET (GET_VALUE (snapshot->base.space,
			    snapshot->thread_extras.at[thread].thread->thr,
			    gomp_thread, thread_pool, &pool));
    }
  VERTEX (waits->graph, thread, thread)->doomed
      = pool != 0 && pool == RUNTIME (snapshot, orphan_pool);
  return ompd_rc_ok;
}

/* The member whose turn it is gets its number stored before it is woken.  */

static ompd_rc_t
add_ordered_wait (struct waits *waits, int64_t thread)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  gompd_space_t *space = snapshot->base.space;
  const gompd_thread_row_t *row = &snapshot->threads.at[thread];
  struct gompd_struct loop;
  uint64_t turn;
  CHECK_RET (GET_STRUCT (space, row->wait_id, gomp_work_share, &loop));
  if (FIELD (&loop, gomp_work_share, lock))
    return ompd_rc_ok;
  CHECK_RET (gompd_read_number (
      space,
      FIELD (&loop, gomp_work_share, ordered_team_ids)
	  + FIELD (&loop, gomp_work_share, ordered_cur) * sizeof (uint32_t),
      sizeof (uint32_t), &turn));
  int64_t other = member_of (snapshot, row->region, turn);
  if (other == GOMPD_NONE || other == thread)
    return ompd_rc_ok;
  return NEEDS (waits->graph, thread, thread, thread, other);
}

/* THREAD needs any one member of its team.  The first such waiter gets the
   edges and the others wait for it, which comes to the same with fewer.  */

static ompd_rc_t
add_any_member (struct waits *waits, int64_t thread)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  int64_t region = snapshot->threads.at[thread].region;
  int64_t first = gompd_map_get (&waits->doacross_waiter, region + 1);
  if (!snapshot->whole)
    return ompd_rc_ok;
  if (first != GOMPD_NONE)
    return NEEDS (waits->graph, thread, thread, thread, first);

  VERTEX (waits->graph, thread, thread)->any = true;
  for (int64_t i = 0; i < snapshot->regions.at[region].size; i++)
    if (member_of (snapshot, region, i) != GOMPD_NONE)
      CHECK_RET (NEEDS (waits->graph, thread, thread, thread,
			member_of (snapshot, region, i)));
  return gompd_map_put (&waits->doacross_waiter, region + 1, thread);
}

/* With a static schedule each member has a counter of its own.  With any
   other, nothing says who took the awaited iteration.  */

static ompd_rc_t
add_doacross_wait (struct waits *waits, int64_t thread)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  gompd_space_t *space = snapshot->base.space;
  const gompd_thread_row_t *row = &snapshot->threads.at[thread];
  const struct gompd_activity *wait = wait_of (snapshot, thread);
  uint64_t posted, loop, schedule, doacross, array, stride;
  if (wait->kind != GOMPD_DOACROSS)
    return ompd_rc_ok;
  CHECK_RET (GET_POINTER (space, wait->object, 0, &posted));
  if (posted > wait->detail)
    return ompd_rc_ok;

  struct gompd_spot top
      = gompd_top (snapshot->thread_extras.at[thread].thread);
  CHECK_RET (GET_VALUE (space, gompd_team_state_of (space, top),
			gomp_team_state, work_share, &loop));
  CHECK_RET (GET_VALUE (space, loop, gomp_work_share, sched, &schedule));
  CHECK_RET (GET_VALUE (space, loop, gomp_work_share, doacross, &doacross));
  CHECK_RET (
      GET_VALUE (space, doacross, gomp_doacross_work_share, array, &array));
  CHECK_RET (
      GET_VALUE (space, doacross, gomp_doacross_work_share, elt_sz, &stride));
  CHECK_SOUND (stride != 0);
  if (schedule != CONSTANT (space, GFS_STATIC))
    return add_any_member (waits, thread);

  int64_t other
      = member_of (snapshot, row->region, (wait->object - array) / stride);
  if (other == GOMPD_NONE)
    return ompd_rc_ok;
  return NEEDS (waits->graph, thread, thread, thread, other);
}

static ompd_rc_t
add_thread_arcs (struct waits *waits, int64_t thread)
{
  const gompd_thread_row_t *row = &waits->snapshot->threads.at[thread];
  bool asleep = waits->snapshot->thread_extras.at[thread].asleep;
  if (row->status != ompd_rc_ok || row->region == GOMPD_NONE)
    return ompd_rc_ok;
  switch ((gompd_wait_t) row->wait)
    {
    case gompd_wait_lock:
      return add_lock_wait (waits, thread);
    case gompd_wait_barrier:
    case gompd_wait_region_end:
      return add_barrier_wait (waits, thread);
    case gompd_wait_pool:
      return add_pool_wait (waits, thread);
    case gompd_wait_ordered:
      return add_ordered_wait (waits, thread);
    case gompd_wait_doacross:
      return add_doacross_wait (waits, thread);
    case gompd_wait_event:
      return asleep ? NEEDS (waits->graph, thread, thread, event, row->task)
		    : ompd_rc_ok;
    case gompd_wait_taskgroup:
      return asleep ? gompd_map_put (&waits->taskgroup_waiter, row->wait_id,
				     thread)
		    : ompd_rc_ok;
    default:
      /* The tasks' side adds the edges for a taskwait.  */
      return ompd_rc_ok;
    }
}

/* Only a lock's owner releases it, and the tasks of an idle worker are over.
   A worker that has left its pool may be running destructors, though.  */

static ompd_rc_t
add_lock_arcs (struct waits *waits, int64_t lock)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  const gompd_lock_row_t *row = &snapshot->locks.at[lock];
  struct gompd_vertex *vertex = VERTEX (waits->graph, lock, lock);
  vertex->doomed = (row->state == gompd_lock_held_by_ended
		    || row->state == gompd_lock_held_in_parent);
  if (row->state != gompd_lock_held)
    return ompd_rc_ok;

  if (snapshot->threads.at[row->owner].state == ompt_state_idle)
    {
      ompd_addr_t pool;
      CHECK_RET (GET_VALUE (snapshot->base.space,
			    snapshot->thread_extras.at[row->owner].thread->thr,
			    gomp_thread, thread_pool, &pool));
      vertex->doomed = pool != 0;
    }
  return NEEDS (waits->graph, lock, lock, thread, row->owner);
}

/* A barrier needs the members that have not come to it.  While any thread
   waits inside the region, those at its end are among them.  */

static ompd_rc_t
add_barrier_arcs (struct waits *waits, int64_t region)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  struct gompd_vertex *vertex = VERTEX (waits->graph, barrier, region);
  bool inside = waits->barrier_inside[region];
  int64_t size = snapshot->regions.at[region].size;
  uint64_t cancellation;
  CHECK_RET (
      GET_VARIABLE (snapshot->base.space, gomp_cancel_var, &cancellation));

  /* A member that is still at work might cancel the region, or make up the
     count along with those that cancelling has sent away.  */
  bool unknown = false;
  for (int64_t i = 0; i < size; i++)
    {
      int64_t member = member_of (snapshot, region, i);
      unknown |= member == GOMPD_NONE && !snapshot->whole;
      vertex->absent += member == GOMPD_NONE && snapshot->whole;
      vertex->any |= (member != GOMPD_NONE && cancellation && inside
		      && !(waits->arrived[member]
			   && snapshot->threads.at[member].region == region));
    }
  if (unknown && cancellation && inside)
    {
      waits->barrier_used[region] = false;
      return ompd_rc_ok;
    }
  vertex->doomed = vertex->absent > 0 && !vertex->any;

  for (int64_t i = 0; i < size; i++)
    {
      int64_t member = member_of (snapshot, region, i);
      if (member == GOMPD_NONE)
	continue;
      const gompd_thread_row_t *row = &snapshot->threads.at[member];
      if (!waits->arrived[member] || row->region != region
	  || (inside && row->wait == gompd_wait_region_end))
	CHECK_RET (NEEDS (waits->graph, barrier, region, thread, member));
    }
  return ompd_rc_ok;
}

/* Add the edge to the deferred TASK from its parent's thread, if that is
   asleep in a wait for it.  */

static ompd_rc_t
add_parent_arc (struct waits *waits, int64_t task)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  int64_t parent = snapshot->tasks.at[task].generating_task;
  if (parent == GOMPD_NONE
      || snapshot->tasks.at[parent].state != gompd_task_running)
    return ompd_rc_ok;
  int64_t thread = snapshot->tasks.at[parent].thread;
  if (thread == GOMPD_NONE || !snapshot->thread_extras.at[thread].asleep)
    return ompd_rc_ok;

  gompd_wait_t wait = snapshot->threads.at[thread].wait;
  if (wait == gompd_wait_children
      || (wait == gompd_wait_dependences
	  && snapshot->task_extras.at[task].awaited))
    return NEEDS (waits->graph, thread, thread, task, task);
  return ompd_rc_ok;
}

static ompd_rc_t
add_task_arcs (struct waits *waits, int64_t task)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  const gompd_task_row_t *row = &snapshot->tasks.at[task];
  if (row->thread != GOMPD_NONE)
    CHECK_RET (NEEDS (waits->graph, task, task, thread, row->thread));
  if (row->kind < gompd_task_deferred || row->status != ompd_rc_ok)
    return ompd_rc_ok;

  if (row->state == gompd_task_detached)
    CHECK_RET (NEEDS (waits->graph, task, task, event, task));
  if (waits->barrier_used[row->region]
      && !VERTEX (waits->graph, barrier, row->region)->any)
    CHECK_RET (NEEDS (waits->graph, barrier, row->region, task, task));
  int64_t waiter = gompd_map_get (&waits->taskgroup_waiter,
				  snapshot->task_extras.at[task].taskgroup);
  if (waiter != GOMPD_NONE)
    CHECK_RET (NEEDS (waits->graph, thread, waiter, task, task));
  return add_parent_arc (waits, task);
}

/* Call ADD for each of COUNT rows.  What cannot be read gets fewer edges.  */

static ompd_rc_t
add_each (struct waits *waits, ompd_rc_t (*add) (struct waits *, int64_t),
	  size_t count, const bool *wanted)
{
  for (size_t i = 0; i < count; i++)
    {
      ompd_rc_t rc = wanted == NULL || wanted[i] ? add (waits, i) : ompd_rc_ok;
      if (gompd_is_fatal (rc))
	return rc;
    }
  return ompd_rc_ok;
}

static ompd_rc_t
add_all (struct waits *waits)
{
  const gompd_snapshot_t *snapshot = waits->snapshot;
  size_t regions = snapshot->regions.count;
  CHECK_RET (gompd_alloc (snapshot->threads.count, 1, &waits->arrived));
  CHECK_RET (gompd_alloc (regions, 1, &waits->barrier_used));
  CHECK_RET (gompd_alloc (regions, 1, &waits->barrier_inside));
  CHECK_RET (add_each (waits, add_thread_arcs, snapshot->threads.count, NULL));
  CHECK_RET (add_each (waits, add_lock_arcs, snapshot->locks.count, NULL));
  CHECK_RET (add_each (waits, add_barrier_arcs, regions, waits->barrier_used));
  CHECK_RET (add_each (waits, add_task_arcs, snapshot->tasks.count, NULL));
  for (size_t i = 0; i < snapshot->orderings.count; i++)
    CHECK_RET (NEEDS (waits->graph, task, snapshot->orderings.at[i].after,
		      task, snapshot->orderings.at[i].before));
  return ompd_rc_ok;
}

ompd_rc_t
gompd_add_arcs (struct gompd_graph *graph)
{
  struct waits waits = { .graph = graph, .snapshot = graph->snapshot };
  ompd_rc_t rc = add_all (&waits);
  gompd_free (waits.arrived);
  gompd_free (waits.barrier_used);
  gompd_free (waits.barrier_inside);
  gompd_map_clear (&waits.taskgroup_waiter);
  gompd_map_clear (&waits.doacross_waiter);
  return rc;
}

/* Could THREAD, which need not be OpenMP's, run the program's code again?  */

bool
gompd_can_fulfill (const struct gompd_graph *graph, int64_t thread)
{
  return VERTEX (graph, thread, thread)->live
	 && graph->snapshot->threads.at[thread].state != ompt_state_idle;
}

/* With no event fulfilled, is there any code left to run, which might fulfil
   one?  */

bool
gompd_events_can_come (const struct gompd_graph *graph)
{
  const gompd_snapshot_t *snapshot = graph->snapshot;
  bool can = !snapshot->whole;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    can |= gompd_can_fulfill (graph, i);
  for (size_t i = 0; i < snapshot->regions.count; i++)
    can |= (snapshot->regions.at[i].flags & GOMPD_REGION_TASKS_MISSING) != 0;
  for (size_t i = 0; i < snapshot->tasks.count; i++)
    can |= (snapshot->tasks.at[i].state == gompd_task_queued
	    || snapshot->tasks.at[i].state == gompd_task_offloaded);
  return can;
}
