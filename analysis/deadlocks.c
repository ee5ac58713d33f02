/* Naming what is proven stuck.  Each cycle, and each node that is doomed by
   itself, is a cause; whatever waits for one is told with it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "analysis/account.h"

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
  bool lock = false, turn = false, barrier = false;
  FOR_GROUP (node, graph, cycle)
    {
      if (is_held_at_barrier (graph, node))
	return gompd_finding_abandoned_lock;
      lock |= as_lock (graph, node) != NULL;
      barrier |= gompd_node_kind (graph, node) == gompd_node_barrier;
      turn |= waits_for_turn (as_thread (graph, node));
    }
  return lock	   ? gompd_finding_lock_cycle
	 : turn	   ? gompd_finding_ordered_stall
	 : barrier ? gompd_finding_barrier_mismatch
		   : gompd_finding_wait_cycle;
}

static ompd_rc_t
blame_lock (struct gompd_account *account, int32_t node)
{
  int64_t owner = as_lock (account->graph, node)->owner;
  CHECK_RET (gompd_blame (account, node));
  if (owner == GOMPD_NONE)
    return ompd_rc_ok;
  return gompd_blame (account,
		      gompd_node (account->graph, gompd_node_thread, owner));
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
blame_on_cycle (struct gompd_account *account, gompd_finding_kind_t kind,
		int32_t node)
{
  const struct gompd_graph *graph = account->graph;
  switch (kind)
    {
    case gompd_finding_abandoned_lock:
      return is_held_at_barrier (graph, node) ? blame_lock (account, node)
					      : ompd_rc_ok;
    case gompd_finding_ordered_stall:
      return owes_turn (graph, node) ? gompd_blame (account, node)
				     : ompd_rc_ok;
    case gompd_finding_barrier_mismatch:
      if (gompd_node_kind (graph, node) == gompd_node_barrier)
	gompd_centre_on (account, node);
      return waits_at_barrier (as_thread (graph, node))
		 ? gompd_blame (account, node)
		 : ompd_rc_ok;
    default:
      return gompd_blame (account, node);
    }
}

static ompd_rc_t
tell_cycle (struct gompd_account *account, int32_t cycle,
	    gompd_finding_kind_t kind)
{
  const struct gompd_graph *graph = account->graph;
  CHECK_RET (gompd_begin_account (account, kind, true, 0));
  FOR_GROUP (node, graph, cycle)
    CHECK_RET (blame_on_cycle (account, kind, node));

  /* The threads all wait for their turn, so each owes another.  */
  if (account->count == 0)
    FOR_GROUP (node, graph, cycle)
      CHECK_RET (gompd_blame (account, node));
  return gompd_add_waiters (account, cycle);
}

/* Tell of NODE, a doomed lock, barrier or thread.  */

static ompd_rc_t
tell_doomed (struct gompd_account *account, int32_t node)
{
  const struct gompd_graph *graph = account->graph;
  const gompd_lock_row_t *lock = as_lock (graph, node);
  bool forked = account->snapshot->process.forked;
  if (lock != NULL)
    {
      forked = lock->state == gompd_lock_held_in_parent;
      CHECK_RET (gompd_begin_account (account,
				      forked ? gompd_finding_forked_child
					     : gompd_finding_abandoned_lock,
				      true, forked));
      CHECK_RET (blame_lock (account, node));
    }
  else if (as_thread (graph, node))
    {
      CHECK_RET (
	  gompd_begin_account (account, gompd_finding_forked_child, true,
			       account->snapshot->process.lost_threads));
      gompd_claim (account, node, FAR);
      CHECK_RET (gompd_tell (account, gompd_role_waiter, node));
    }
  else
    {
      /* The team may be smaller than the pool that it was taken from.  */
      int64_t missing = graph->nodes[node].absent;
      if (forked && missing < account->snapshot->process.lost_threads)
	missing = account->snapshot->process.lost_threads;
      CHECK_RET (gompd_begin_account (account,
				      forked ? gompd_finding_forked_child
					     : gompd_finding_barrier_mismatch,
				      true, missing));
      gompd_centre_on (account, node);
    }
  return gompd_add_waiters (account, -1);
}

/* Events have a finding of their own.  */

GOMPD_FINDER (gompd_find_doomed)
{
  const struct gompd_graph *graph = account->graph;
  for (int32_t node = 0; node < graph->count; node++)
    if (graph->nodes[node].doomed && graph->nodes[node].awaited
	&& gompd_node_kind (graph, node) != gompd_node_event)
      CHECK_RET (tell_doomed (account, node));
  return ompd_rc_ok;
}

GOMPD_FINDER (gompd_find_cycles)
{
  const struct gompd_graph *graph = account->graph;
  for (int32_t node = 0; node < graph->count; node++)
    if (graph->nodes[node].cyclic && graph->nodes[node].group == node
	&& kind_of_cycle (graph, node) == kind)
      CHECK_RET (tell_cycle (account, node, kind));
  return ompd_rc_ok;
}
