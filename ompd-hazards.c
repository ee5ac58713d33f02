/* The findings that are not about waits: crashes, and things that are often
   behind a hang or a slow run.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-snapshot.h"

/* The same on every Linux machine.  */
#define SEGMENTATION_FAULT 11

/* How far below its stack pointer a function may probe or store.  */
#define STACK_SLACK 65536

/* All of a stack that is in use is mapped, unless it has overflowed.  */

static bool
is_overflow (const gompd_native_thread_t *native,
	     const struct gompd_thread *thread)
{
  ompd_addr_t base = native->stack_pointer + STACK_SLACK;
  if (native->stack_base > base)
    base = native->stack_base;
  if (thread != NULL && thread->worker && thread->records.count > 0
      && thread->records.at[0].kind == GOMPD_MEMBER
      && thread->records.at[0].address > native->stack_pointer)
    base = thread->records.at[0].address;
  return native->signal == SEGMENTATION_FAULT && native->stack_pointer != 0
	 && native->fault_address + STACK_SLACK >= native->stack_pointer
	 && native->fault_address < base;
}

ompd_rc_t
gompd_add_crashes (gompd_snapshot_t *snapshot, const gompd_request_t *request)
{
  for (size_t i = 0; i < request->thread_count; i++)
    {
      const gompd_native_thread_t *native = &request->threads[i];
      const gompd_thread_row_t *row = &snapshot->threads.at[i];
      if (native->signal == 0)
	continue;
      bool overflow
	  = is_overflow (native, snapshot->thread_extras.at[i].thread);
      CHECK_RET (gompd_begin_finding (
	  snapshot,
	  overflow ? gompd_finding_stack_overflow : gompd_finding_crash, false,
	  row->region, native->signal,
	  overflow ? row->stack_size : GOMPD_NONE));
      CHECK_RET (
	  gompd_add_part (snapshot, gompd_role_cause, gompd_node_thread, i));
    }
  return ompd_rc_ok;
}

static ompd_rc_t
warn_of_fork (gompd_snapshot_t *snapshot)
{
  for (size_t i = 0; i < snapshot->findings.count; i++)
    if (snapshot->findings.at[i].kind == gompd_finding_forked_child)
      return ompd_rc_ok;
  if (RUNTIME (snapshot, orphan_pool) == 0)
    return ompd_rc_ok;
  return gompd_begin_finding (snapshot, gompd_finding_forked_child, false,
			      GOMPD_NONE, RUNTIME (snapshot, orphan_count),
			      GOMPD_NONE);
}

/* One finding stands for all the regions of a construct.  TOLD maps each
   construct's function to it.  */

static ompd_rc_t
warn_of_short_teams (gompd_snapshot_t *snapshot, struct gompd_map *told)
{
  for (size_t i = 0; i < snapshot->regions.count; i++)
    {
      const gompd_region_row_t *region = &snapshot->regions.at[i];
      if (region->limited_by == gompd_limit_none)
	continue;
      int64_t finding = gompd_map_get (told, region->function);
      if (finding != GOMPD_NONE)
	{
	  snapshot->findings.at[finding].value++;
	  continue;
	}
      CHECK_RET (
	  gompd_map_put (told, region->function, snapshot->findings.count));
      CHECK_RET (gompd_begin_finding (snapshot, gompd_finding_short_team,
				      false, i, 1, GOMPD_NONE));
    }
  return ompd_rc_ok;
}

static ompd_rc_t
warn_of_crowding (gompd_snapshot_t *snapshot)
{
  uint64_t in_teams = 0, cpus;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    {
      int64_t region = snapshot->threads.at[i].region;
      in_teams
	  += region != GOMPD_NONE && snapshot->regions.at[region].level > 0;
    }
  ompd_rc_t rc
      = GET_VARIABLE (snapshot->base.space, gomp_available_cpus, &cpus);
  if (rc != ompd_rc_ok)
    return gompd_is_fatal (rc) ? rc : ompd_rc_ok;
  if (cpus > GOMPD_MAX_THREADS || in_teams <= 2 * cpus)
    return ompd_rc_ok;
  return gompd_begin_finding (snapshot, gompd_finding_oversubscribed, false,
			      GOMPD_NONE, in_teams, cpus);
}

ompd_rc_t
gompd_add_warnings (gompd_snapshot_t *snapshot, const gompd_request_t *request)
{
  CHECK_RET (warn_of_fork (snapshot));
  struct gompd_map told = { 0 };
  ompd_rc_t rc = warn_of_short_teams (snapshot, &told);
  gompd_map_clear (&told);
  CHECK_RET (rc);
  CHECK_RET (gompd_warn_of_fallbacks (snapshot));
  CHECK_RET (warn_of_crowding (snapshot));
  if (request->runtime_count <= 1)
    return ompd_rc_ok;
  return gompd_begin_finding (snapshot, gompd_finding_two_runtimes, false,
			      GOMPD_NONE, request->runtime_count, GOMPD_NONE);
}
