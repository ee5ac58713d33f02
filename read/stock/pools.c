/* Finding the workers that a team or a pool counts on, and that are gone.  An
   unpatched libgomp does not notice a fork, but their memory is still there.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/pools.h"
#include "read/records/threads.h"
#include "read/stock/census.h"

/* WORKER is what is now where member NUMBER of TEAM was, or of any of
   PRIMARY's if that is 0.  Is that member no more in the process?  */

static bool
is_gone (const struct gompd_stock_thread *worker,
	 const struct gompd_stock_thread *primary, ompd_addr_t team,
	 uint64_t number)
{
  bool has_seat
      = worker->seat.number == number && (!team || worker->seat.team == team);

  /* One that ends in good order first forgets its pool.  */
  if (worker->native == NULL)
    return has_seat && worker->pool == primary->pool;

  /* A new thread has got its memory, and the runtime has written its orders
     into that.  Or the new one is a worker, in a team that is surely formed.
   */
  if (has_seat)
    return team != 0 && worker->pool == 0 && worker->next_function != 0;
  return team != 0 && worker->seat.number != 0 && primary->has_full_team;
}

/* Add to *LOST those workers from FIRST up to END in the pool of PRIMARY that
   only a fork can have taken.  REGION is its outermost, or null.  */

static ompd_rc_t
count_lost (gompd_space_t *space, const struct gompd_stock_thread *primary,
	    const struct gompd_activity *region, uint64_t first, uint64_t end,
	    uint64_t *lost)
{
  ompd_addr_t list;
  CHECK_SOUND (end <= GOMPD_MAX_THREADS);
  CHECK_RET (
      GET_VALUE (space, primary->pool, gomp_thread_pool, threads, &list));
  for (uint64_t i = first; i < end; i++)
    {
      struct gompd_stock_thread *worker;
      ompd_addr_t thr, member = 0;
      CHECK_RET (GET_POINTER (space, list, i, &thr));

      /* Not every team is drawn from the pool.  */
      if (region != NULL && i < region->number)
	CHECK_RET (gompd_member_thr (space, region->key, i, &member));
      ompd_addr_t team = member != 0 && member == thr ? region->key : 0;

      /* A new worker's slot is garbage until it has started.  One that has
	 taken up its orders may have called pthread_exit.  */
      ompd_rc_t rc = gompd_read_thr (space, thr, &worker);
      if (gompd_is_fatal (rc) || (team != 0 && primary->has_full_team))
	CHECK_RET (rc);
      *lost += (rc == ompd_rc_ok && is_gone (worker, primary, team, i)
		&& (team == 0 || worker->next_function != 0
		    || worker->native != NULL));
    }
  return ompd_rc_ok;
}

/* Note the workers that are gone from the pool of PRIMARY.  */

static ompd_rc_t
check_pool (gompd_snapshot_t *snapshot,
	    const struct gompd_stock_thread *primary)
{
  gompd_space_t *space = snapshot->base.space;
  uint64_t used, size, lost = 0;
  CHECK_RET (
      GET_VALUE (space, primary->pool, gomp_thread_pool, threads_used, &used));
  CHECK_RET (
      GET_VALUE (space, primary->pool, gomp_thread_pool, threads_size, &size));
  const struct gompd_activity *region
      = primary->seat.level > 0 ? primary->base.records.at : NULL;
  while (region != NULL && region->kind != GOMPD_PARALLEL)
    region++;
  CHECK_RET (count_lost (space, primary, region, 1, used, &lost));
  if (lost == 0)
    return ompd_rc_ok;

  /* A smaller team has dismissed the others, who never heard.  */
  CHECK_FATAL (count_lost (space, primary, NULL, used, size, &lost));
  snapshot->records->lost_pool = primary->pool;
  snapshot->process.forked = snapshot->process.has_lost_pool = true;
  snapshot->process.lost_threads = lost;
  return ompd_rc_ok;
}

/* Clear *IS_KNOWN if a member of REGION has no row and may yet exist: it may
   be starting, or have put its gomp_thread aside for a target region.  */

static ompd_rc_t
check_members (gompd_snapshot_t *snapshot, int64_t region, bool *is_known)
{
  gompd_space_t *space = snapshot->base.space;
  const struct gompd_region_extra *extra
      = &snapshot->records->regions.at[region];
  const struct gompd_stock_thread *primary = (const void *) extra->spot.thread;
  bool is_forming = gompd_at (extra->spot)->phase < GOMPD_RUNNING;
  snapshot->process.forked |= primary->base.ghost;
  *is_known &= primary->base.ghost || gompd_is_task (gompd_at (extra->spot));
  for (int64_t i = 1; i < snapshot->regions.at[region].size && *is_known; i++)
    {
      struct gompd_stock_thread *member;
      ompd_addr_t thr;
      if (gompd_member_of (snapshot, region, i) != GOMPD_NONE)
	continue;
      *is_known = false;
      if (is_forming)
	break;
      CHECK_RET (gompd_member_thr (space, extra->team, i, &thr));
      CHECK_RET (gompd_read_thr (space, thr, &member));
      *is_known = is_gone (member, primary, extra->team, i);
    }
  return ompd_rc_ok;
}

/* A primary thread waits only once its team is formed, except at the dock.
   There, any thread that is not at rest may be a worker that is starting.  */

static void
note_full_teams (const gompd_snapshot_t *snapshot)
{
  struct gompd_stock_thread **threads = (void *) snapshot->records->threads.at;
  bool all_rest = true;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    all_rest &= threads[i] != NULL && threads[i]->rest.stays;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    if (threads[i] != NULL)
      threads[i]->has_full_team = all_rest || threads[i]->wait.kind != 0;
}

/* Note what a fork has taken, and whether the rows are whole after all.  The
   tool's threads must all have been read.  */

ompd_rc_t
gompd_find_lost_threads (gompd_snapshot_t *snapshot)
{
  ompd_rc_t damage = ompd_rc_ok;
  note_full_teams (snapshot);
  for (size_t i = 0; i < snapshot->threads.count; i++)
    {
      const struct gompd_stock_thread *thread
	  = (const void *) snapshot->records->threads.at[i];
      if (thread != NULL && thread->confirmed == ompd_rc_ok
	  && !thread->base.worker && thread->pool != 0)
	CHECK_ROW (damage, check_pool (snapshot, thread));
    }
  snapshot->process.whole &= damage == ompd_rc_ok;
  for (size_t i = 0; i < snapshot->regions.count; i++)
    if (snapshot->regions.at[i].generator == ompd_generator_parallel)
      CHECK_FATAL (check_members (snapshot, i, &snapshot->process.whole));
  return ompd_rc_ok;
}
