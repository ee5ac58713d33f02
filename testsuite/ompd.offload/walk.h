/* How the regions of kernels.c have the tool in walk.c look at them.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef WALK_H
#define WALK_H

#include "omp-tools.h"

/* What the device's own routines tell a thread.  */
struct truth
{
  int thread_num, team_size, level, active_level, team_num, league_size;
  int max_threads, thread_limit, final;
};

/* Wait for COUNT threads in all, and check each of them.  REGIONS has a letter
   for each region around the caller: p for parallel, l for a league, t for
   target, and s for serial code.  TASKS has one for each task in its chain of
   generating ones: e for explicit, and i for any other.  Those on the host are
   capitals.  */
extern void meet (const char *label, int count, const char *regions,
		  const char *tasks, struct truth);

/* Check that warp INDEX of the caller's block comes to be in STATE.  */
extern void await_state (const char *label, int index, ompt_state_t state);

/* Keep the caller's task handle, or check that it is stale, or try errors.  */
extern void keep_task (void);
extern void check_kept_task (void);
extern void misuse (void);

/* Run all the regions on DEVICE, which has a queue if ASYNCHRONOUS.  */
extern void run_regions (int device, int asynchronous);

#endif
