/* Events of detached tasks that are not fulfilled.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "analysis/account.h"
#include "analysis/needs.h"

/* Tell of the events that are awaited.  All are live, or none is.  */

static ompd_rc_t
tell_events (struct gompd_account *account, bool stuck)
{
  const struct gompd_graph *graph = account->graph;
  bool any = false;
  for (size_t task = 0; task < account->snapshot->tasks.count; task++)
    {
      int32_t event = gompd_node (graph, gompd_node_event, task);
      if (!graph->nodes[event].awaited || graph->nodes[event].live == stuck)
	continue;
      if (!any)
	CHECK_RET (gompd_begin_account (
	    account, gompd_finding_unfulfilled_event, stuck, 0));
      any = true;
      gompd_claim (account, event, NEAR);
      CHECK_RET (
	  gompd_blame (account, gompd_node (graph, gompd_node_task, task)));
    }
  if (!any)
    return ompd_rc_ok;

  CHECK_RET (gompd_add_waiters (account, -1));
  for (size_t i = 0; i < account->snapshot->threads.count; i++)
    {
      int32_t node = gompd_node (graph, gompd_node_thread, i);
      if (gompd_can_fulfill (graph, i) && account->standing[node] == UNTOLD)
	CHECK_RET (gompd_tell (account, gompd_role_cause, node));
    }
  return ompd_rc_ok;
}

GOMPD_FINDER (gompd_find_lost_events) { return tell_events (account, true); }

GOMPD_FINDER (gompd_find_late_events)
{
  return tell_events (account, account->is_exhausted);
}
