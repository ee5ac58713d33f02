/* What is often behind a hang or a slow run.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "analysis/account.h"

GOMPD_FINDER (gompd_find_lost_pool)
{
  gompd_snapshot_t *snapshot = account->snapshot;
  for (size_t i = 0; i < snapshot->findings.count; i++)
    if (snapshot->findings.at[i].kind == kind)
      return ompd_rc_ok;
  if (!snapshot->process.has_lost_pool)
    return ompd_rc_ok;
  return gompd_begin_finding (snapshot, kind, false, GOMPD_NONE,
			      snapshot->process.lost_threads, GOMPD_NONE);
}

/* One finding stands for all the regions of a construct.  */

GOMPD_FINDER (gompd_find_short_teams)
{
  gompd_snapshot_t *snapshot = account->snapshot;
  for (size_t i = 0; i < snapshot->regions.count; i++)
    {
      const gompd_region_row_t *region = &snapshot->regions.at[i];
      if (region->limited_by == gompd_limit_none)
	continue;
      int64_t finding = gompd_map_get (&account->told, region->function);
      if (finding != GOMPD_NONE)
	{
	  snapshot->findings.at[finding].value++;
	  continue;
	}
      CHECK_RET (gompd_map_put (&account->told, region->function,
				snapshot->findings.count));
      CHECK_RET (
	  gompd_begin_finding (snapshot, kind, false, i, 1, GOMPD_NONE));
    }
  return ompd_rc_ok;
}

/* Likewise.  */

GOMPD_FINDER (gompd_find_fallbacks)
{
  gompd_snapshot_t *snapshot = account->snapshot;
  for (size_t i = 0; i < snapshot->targets.count; i++)
    {
      const gompd_target_row_t *target = &snapshot->targets.at[i];
      if (target->fallback == gompd_fallback_none
	  || gompd_map_get (&account->told, target->function) != GOMPD_NONE)
	continue;
      CHECK_RET (gompd_map_put (&account->told, target->function,
				snapshot->findings.count));
      CHECK_RET (gompd_begin_finding (snapshot, kind, false, target->region, i,
				      GOMPD_NONE));
    }
  return ompd_rc_ok;
}

GOMPD_FINDER (gompd_find_crowding)
{
  gompd_snapshot_t *snapshot = account->snapshot;
  int64_t in_teams = 0, cpus = snapshot->process.cpus;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    {
      int64_t region = snapshot->threads.at[i].region;
      in_teams
	  += region != GOMPD_NONE && snapshot->regions.at[region].level > 0;
    }
  if (cpus == GOMPD_NONE || in_teams <= 2 * cpus)
    return ompd_rc_ok;
  return gompd_begin_finding (snapshot, kind, false, GOMPD_NONE, in_teams,
			      cpus);
}

GOMPD_FINDER (gompd_find_other_runtimes)
{
  uint64_t count = account->snapshot->process.runtime_count;
  if (count <= 1)
    return ompd_rc_ok;
  return gompd_begin_finding (account->snapshot, kind, false, GOMPD_NONE,
			      count, GOMPD_NONE);
}
