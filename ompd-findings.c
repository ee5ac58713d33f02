/* Naming what the wait-for graph shows.  Each cycle, and each node that is
   doomed by itself, is a cause; whatever waits for one is told with it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-graph.h"

ompd_rc_t
gompd_get_finding_name (gompd_finding_kind_t kind, const char **name)
{
  static const char *const names[] = {
    [gompd_finding_crash] = "crash",
    [gompd_finding_stack_overflow] = "stack-overflow",
    [gompd_finding_lock_cycle] = "lock-cycle",
    [gompd_finding_abandoned_lock] = "abandoned-lock",
    [gompd_finding_barrier_mismatch] = "barrier-mismatch",
    [gompd_finding_unfulfilled_event] = "unfulfilled-event",
    [gompd_finding_ordered_stall] = "ordered-stall",
    [gompd_finding_forked_child] = "forked-child",
    [gompd_finding_straggler] = "straggler",
    [gompd_finding_short_team] = "short-team",
    [gompd_finding_oversubscribed] = "oversubscribed",
    [gompd_finding_two_runtimes] = "two-runtimes",
    [gompd_finding_device_wait] = "device-wait",
    [gompd_finding_host_fallback] = "host-fallback",
  };
  if (name == NULL || (size_t) kind >= COUNT_OF (names))
    return ompd_rc_bad_input;
  *name = names[kind];
  return ompd_rc_ok;
}

ompd_rc_t
gompd_begin_finding (gompd_snapshot_t *snapshot, gompd_finding_kind_t kind,
		     bool stuck, int64_t region, int64_t value, int64_t limit)
{
  return APPEND (snapshot->findings, { kind, stuck, region, value, limit,
				       snapshot->parts.count, 0 });
}

static gompd_finding_row_t *
last_finding (const gompd_snapshot_t *snapshot)
{
  return &snapshot->findings.at[snapshot->findings.count - 1];
}

/* Add a part to the newest finding.  */

ompd_rc_t
gompd_add_part (gompd_snapshot_t *snapshot, gompd_role_t role,
		gompd_node_t node, int64_t index)
{
  CHECK_RET (APPEND (snapshot->parts, { role, node, index }));
  last_finding (snapshot)->part_count++;
  return ompd_rc_ok;
}

/* How a node stands in the findings.  */
enum standing
{
  UNTOLD,
  /* A cause, or on a cycle with one, of a finding that is yet to come.  */
  RESERVED,
  /* Told, and whatever waits for it waits for a cause.  */
  NEAR,
  /* Told, and whatever waits for it is a bystander.  */
  FAR
};

struct story
{
  struct gompd_graph *graph;
  gompd_snapshot_t *snapshot;
  unsigned char *standing;
  /* The nodes of the newest finding are the first COUNT of the graph's WORK.
   */
  int32_t count;
};

#define FOR_GROUP(node, graph, leader)     \
  for (int32_t node = (leader); node >= 0; \
       node = (graph)->nodes[node].next_in_group)

static const gompd_thread_row_t *
as_thread (const struct gompd_graph *graph, int32_t node)
{
  if (gompd_node_kind (graph, node) != gompd_node_thread)
    return NULL;
  return &graph->snapshot->threads.at[gompd_node_row (graph, node)];
}

static const gompd_lock_row_t *
as_lock (const struct gompd_graph *graph, int32_t node)
{
  if (gompd_node_kind (graph, node) != gompd_node_lock)
    return NULL;
  return &graph->snapshot->locks.at[gompd_node_row (graph, node)];
}

static bool
waits_at_barrier (const gompd_thread_row_t *thread)
{
  return thread != NULL
	 && (thread->wait == gompd_wait_barrier
	     || thread->wait == gompd_wait_region_end);
}

static bool
waits_for_turn (const gompd_thread_row_t *thread)
{
  return thread != NULL
	 && (thread->wait == gompd_wait_ordered
	     || thread->wait == gompd_wait_doacross);
}

static ompd_rc_t
begin (struct story *story, gompd_finding_kind_t kind, bool stuck,
       int64_t value)
{
  story->count = 0;
  return gompd_begin_finding (story->snapshot, kind, stuck, GOMPD_NONE, value,
			      GOMPD_NONE);
}

/* Count NODE in the newest finding, unless a finding has it already.  */

static bool
claim (struct story *story, int32_t node, enum standing standing)
{
  if (story->standing[node] >= NEAR)
    return false;
  story->standing[node] = standing;
  story->graph->work[story->count++] = node;
  return true;
}

/* Make NODE a part.  The first that has a region lends it to the finding.  */

static ompd_rc_t
tell (struct story *story, gompd_role_t role, int32_t node)
{
  gompd_snapshot_t *snapshot = story->snapshot;
  gompd_node_t kind = gompd_node_kind (story->graph, node);
  int64_t row = gompd_node_row (story->graph, node);
  int64_t *region = &last_finding (snapshot)->region;
  if (*region == GOMPD_NONE && kind == gompd_node_thread)
    *region = snapshot->threads.at[row].region;
  if (*region == GOMPD_NONE && kind == gompd_node_task)
    *region = snapshot->tasks.at[row].region;
  return gompd_add_part (snapshot, role, kind, row);
}

static ompd_rc_t
blame (struct story *story, int32_t node)
{
  claim (story, node, NEAR);
  return tell (story, gompd_role_cause, node);
}

/* Let the newest finding be about the barrier NODE.  */

static void
centre_on (struct story *story, int32_t node)
{
  int64_t *region = &last_finding (story->snapshot)->region;
  int64_t row = gompd_node_row (story->graph, node);
  claim (story, node, NEAR);
  if (*region == GOMPD_NONE || row < *region)
    *region = row;
}

/* WAITER waits for NODE, which is in the newest finding: take it in too.  */

static ompd_rc_t
take_in (struct story *story, int32_t node, int32_t waiter)
{
  const struct gompd_graph *graph = story->graph;
  gompd_node_t kind = gompd_node_kind (graph, waiter);
  bool near = story->standing[node] == NEAR;
  bool passes_on = kind != gompd_node_thread && kind != gompd_node_barrier;
  if (!claim (story, waiter, near && passes_on ? NEAR : FAR))
    return ompd_rc_ok;

  if (kind == gompd_node_thread)
    return tell (story, near ? gompd_role_waiter : gompd_role_bystander,
		 waiter);
  if (near && kind == gompd_node_task
      && story->snapshot->tasks.at[gompd_node_row (graph, waiter)].state
	     == gompd_task_blocked)
    return tell (story, gompd_role_waiter, waiter);
  return ompd_rc_ok;
}

/* Finish the newest finding with what waits for its nodes, the near ones
   first.  CYCLE is the group that it is about, or -1.  */

static ompd_rc_t
add_waiters (struct story *story, int32_t cycle)
{
  const struct gompd_graph *graph = story->graph;
  gompd_finding_row_t *finding = last_finding (story->snapshot);
  for (enum standing standing = NEAR; standing <= FAR; standing++)
    for (int32_t i = 0; i < story->count; i++)
      {
	int32_t node = graph->work[i];
	if (story->standing[node] != standing)
	  continue;
	FOR_EDGES (waiter, graph, node, in)
	  {
	    const struct gompd_vertex *vertex = &graph->nodes[*waiter];
	    if (vertex->awaited && vertex->live != finding->stuck
		&& (story->standing[*waiter] != RESERVED
		    || vertex->group == cycle))
	      CHECK_RET (take_in (story, node, *waiter));
	  }
      }

  /* Where only a barrier waits for the cause, its threads are the waiters.  */
  gompd_part_row_t *parts = story->snapshot->parts.at;
  int64_t end = finding->first_part + finding->part_count;
  bool waiters = finding->kind == gompd_finding_lock_cycle;
  for (int64_t i = finding->first_part; i < end; i++)
    waiters |= (parts[i].role == gompd_role_waiter
		&& parts[i].node == gompd_node_thread);
  for (int64_t i = finding->first_part; i < end && !waiters; i++)
    if (parts[i].role == gompd_role_bystander)
      parts[i].role = gompd_role_waiter;
  return ompd_rc_ok;
}

/* Is NODE a lock whose owner waits at a barrier?  */

static bool
is_held_at_barrier (const struct gompd_graph *graph, int32_t node)
{
  const gompd_lock_row_t *lock = as_lock (graph, node);
  return lock != NULL && lock->owner != GOMPD_NONE
	 && waits_at_barrier (&graph->snapshot->threads.at[lock->owner]);
}

static gompd_finding_kind_t
kind_of_cycle (const struct gompd_graph *graph, int32_t cycle)
{
  bool lock = false, turn = false;
  FOR_GROUP (node, graph, cycle)
    {
      if (is_held_at_barrier (graph, node))
	return gompd_finding_abandoned_lock;
      lock |= as_lock (graph, node) != NULL;
      turn |= waits_for_turn (as_thread (graph, node));
    }
  return lock	? gompd_finding_lock_cycle
	 : turn ? gompd_finding_ordered_stall
		: gompd_finding_barrier_mismatch;
}

static ompd_rc_t
blame_lock (struct story *story, int32_t node)
{
  int64_t owner = as_lock (story->graph, node)->owner;
  CHECK_RET (blame (story, node));
  if (owner == GOMPD_NONE)
    return ompd_rc_ok;
  return blame (story, gompd_node (story->graph, gompd_node_thread, owner));
}

/* Does a thread wait for its turn after NODE, which itself does not?  */

static bool
owes_turn (const struct gompd_graph *graph, int32_t node)
{
  if (waits_for_turn (as_thread (graph, node)))
    return false;
  FOR_EDGES (waiter, graph, node, in)
    if (waits_for_turn (as_thread (graph, *waiter)))
      return true;
  return false;
}

/* Add NODE, on a cycle of KIND, to its finding if it is at the heart of it. */

static ompd_rc_t
blame_on_cycle (struct story *story, gompd_finding_kind_t kind, int32_t node)
{
  const struct gompd_graph *graph = story->graph;
  switch (kind)
    {
    case gompd_finding_abandoned_lock:
      return is_held_at_barrier (graph, node) ? blame_lock (story, node)
					      : ompd_rc_ok;
    case gompd_finding_ordered_stall:
      return owes_turn (graph, node) ? blame (story, node) : ompd_rc_ok;
    case gompd_finding_barrier_mismatch:
      if (gompd_node_kind (graph, node) == gompd_node_barrier)
	centre_on (story, node);
      return waits_at_barrier (as_thread (graph, node)) ? blame (story, node)
							: ompd_rc_ok;
    default:
      return blame (story, node);
    }
}

static ompd_rc_t
tell_cycle (struct story *story, int32_t cycle, gompd_finding_kind_t kind)
{
  const struct gompd_graph *graph = story->graph;
  CHECK_RET (begin (story, kind, true, 0));
  FOR_GROUP (node, graph, cycle)
    CHECK_RET (blame_on_cycle (story, kind, node));

  /* The threads all wait for their turn, so each owes another.  */
  if (story->count == 0)
    FOR_GROUP (node, graph, cycle)
      CHECK_RET (blame (story, node));
  return add_waiters (story, cycle);
}

/* Tell of NODE, a doomed lock, barrier or thread.  */

static ompd_rc_t
tell_doomed (struct story *story, int32_t node)
{
  const struct gompd_graph *graph = story->graph;
  const gompd_lock_row_t *lock = as_lock (graph, node);
  bool forked = RUNTIME (story->snapshot, forked);
  if (lock != NULL)
    {
      forked = lock->state == gompd_lock_held_in_parent;
      CHECK_RET (begin (story,
			forked ? gompd_finding_forked_child
			       : gompd_finding_abandoned_lock,
			true, forked));
      CHECK_RET (blame_lock (story, node));
    }
  else if (as_thread (graph, node))
    {
      CHECK_RET (begin (story, gompd_finding_forked_child, true,
			RUNTIME (story->snapshot, orphan_count)));
      claim (story, node, FAR);
      CHECK_RET (tell (story, gompd_role_waiter, node));
    }
  else
    {
      CHECK_RET (begin (story,
			forked ? gompd_finding_forked_child
			       : gompd_finding_barrier_mismatch,
			true, graph->nodes[node].absent));
      centre_on (story, node);
    }
  return add_waiters (story, -1);
}

/* Tell of the events that are awaited.  All are live, or none is.  */

static ompd_rc_t
tell_events (struct story *story, bool stuck)
{
  const struct gompd_graph *graph = story->graph;
  bool any = false;
  for (size_t task = 0; task < story->snapshot->tasks.count; task++)
    {
      int32_t event = gompd_node (graph, gompd_node_event, task);
      if (!graph->nodes[event].awaited || graph->nodes[event].live == stuck)
	continue;
      if (!any)
	CHECK_RET (begin (story, gompd_finding_unfulfilled_event, stuck, 0));
      any = true;
      claim (story, event, NEAR);
      CHECK_RET (blame (story, gompd_node (graph, gompd_node_task, task)));
    }
  if (!any)
    return ompd_rc_ok;

  CHECK_RET (add_waiters (story, -1));
  for (size_t i = 0; i < story->snapshot->threads.count; i++)
    {
      int32_t node = gompd_node (graph, gompd_node_thread, i);
      if (gompd_can_fulfill (graph, i) && story->standing[node] == UNTOLD)
	CHECK_RET (tell (story, gompd_role_cause, node));
    }
  return ompd_rc_ok;
}

static bool
is_cycle (const struct gompd_graph *graph, int32_t node)
{
  return graph->nodes[node].cyclic && graph->nodes[node].group == node;
}

static ompd_rc_t
tell_stuck (struct story *story)
{
  static const gompd_finding_kind_t order[]
      = { gompd_finding_lock_cycle, gompd_finding_abandoned_lock,
	  gompd_finding_ordered_stall, gompd_finding_barrier_mismatch };
  const struct gompd_graph *graph = story->graph;
  for (int32_t node = 0; node < graph->count; node++)
    if (graph->nodes[node].cyclic || graph->nodes[node].doomed)
      story->standing[node] = RESERVED;

  for (int32_t node = 0; node < graph->first[gompd_node_event]; node++)
    if (graph->nodes[node].doomed && graph->nodes[node].awaited)
      CHECK_RET (tell_doomed (story, node));
  for (size_t i = 0; i < COUNT_OF (order); i++)
    for (int32_t node = 0; node < graph->count; node++)
      if (is_cycle (graph, node) && kind_of_cycle (graph, node) == order[i])
	CHECK_RET (tell_cycle (story, node, order[i]));
  return tell_events (story, true);
}

/* Tell of each thread that waits for a device, and each target task on one
   that is awaited.  */

static ompd_rc_t
tell_devices (struct story *story)
{
  const struct gompd_graph *graph = story->graph;
  for (size_t i = 0; i < story->snapshot->targets.count; i++)
    {
      const gompd_target_row_t *target = &story->snapshot->targets.at[i];
      if (target->status != ompd_rc_ok
	  || target->state == gompd_target_on_host)
	continue;
      bool is_task = target->thread == GOMPD_NONE;
      int32_t node
	  = is_task ? gompd_node (graph, gompd_node_task, target->task)
		    : gompd_node (graph, gompd_node_thread, target->thread);
      if (is_task && !graph->nodes[node].awaited)
	continue;
      CHECK_RET (begin (story, gompd_finding_device_wait, false, i));
      CHECK_RET (blame (story, node));
      CHECK_RET (add_waiters (story, -1));
    }
  return ompd_rc_ok;
}

/* Is NODE a thread, in the program's code, that something that may yet go on
   waits for?  An idle one is running its destructors.  */

static bool
is_straggler (const struct gompd_graph *graph, int32_t node)
{
  const gompd_thread_row_t *thread = as_thread (graph, node);
  if (thread == NULL || thread->status != ompd_rc_ok
      || (thread->state != ompt_state_work_serial
	  && thread->state != ompt_state_work_parallel
	  && thread->state != ompt_state_idle))
    return false;
  FOR_EDGES (waiter, graph, node, in)
    if (graph->nodes[*waiter].awaited && graph->nodes[*waiter].live)
      return true;
  return false;
}

static ompd_rc_t
tell_stragglers (struct story *story, int32_t group)
{
  const struct gompd_graph *graph = story->graph;
  bool any = false;
  FOR_GROUP (node, graph, group)
    {
      story->standing[node] = UNTOLD;
      any |= is_straggler (graph, node);
    }
  if (!any)
    return ompd_rc_ok;

  CHECK_RET (begin (story, gompd_finding_straggler, false, 0));
  FOR_GROUP (node, graph, group)
    if (gompd_node_kind (graph, node) == gompd_node_barrier)
      centre_on (story, node);
  FOR_GROUP (node, graph, group)
    if (is_straggler (graph, node))
      CHECK_RET (blame (story, node));
  return add_waiters (story, -1);
}

static ompd_rc_t
tell_unproven (struct story *story)
{
  const struct gompd_graph *graph = story->graph;

  /* No thread wrote such a lock's word, but another runtime might have.  */
  for (int32_t node = 0; node < graph->count; node++)
    if (graph->nodes[node].awaited && as_lock (graph, node)
	&& as_lock (graph, node)->state == gompd_lock_invalid)
      {
	CHECK_RET (begin (story, gompd_finding_abandoned_lock, false, 0));
	CHECK_RET (blame (story, node));
	CHECK_RET (add_waiters (story, -1));
      }

  CHECK_RET (tell_events (story, false));
  CHECK_RET (tell_devices (story));
  for (int32_t node = 0; node < graph->count; node++)
    if (graph->nodes[node].live && graph->nodes[node].group == node)
      CHECK_RET (tell_stragglers (story, node));
  return ompd_rc_ok;
}

static ompd_rc_t
tell_all (struct story *story, const gompd_request_t *request)
{
  CHECK_RET (gompd_build_graph (story->snapshot, story->graph));
  CHECK_RET (gompd_alloc (story->graph->count, 1, &story->standing));
  CHECK_RET (gompd_add_crashes (story->snapshot, request));
  CHECK_RET (tell_stuck (story));
  CHECK_RET (tell_unproven (story));
  return gompd_add_warnings (story->snapshot, request);
}

ompd_rc_t
gompd_add_findings (gompd_snapshot_t *snapshot, const gompd_request_t *request)
{
  struct gompd_graph graph;
  struct story story = { .graph = &graph, .snapshot = snapshot };
  ompd_rc_t rc = tell_all (&story, request);
  gompd_free (story.standing);
  gompd_free_graph (&graph);
  return rc;
}
