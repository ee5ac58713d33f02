/* The reader of an unpatched libgomp.  It works out the records that ours
   would have kept, and leaves the rows to the reader of those.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/stock-rows.h"
#include "read/records/lock-rows.h"
#include "read/records/queue-rows.h"
#include "read/records/reader.h"
#include "read/records/thread-rows.h"
#include "read/records/waits.h"
#include "read/stock/census.h"
#include "read/stock/pools.h"
#include "read/stock/release.h"
#include "read/stock/wait-words.h"

/* Take SPACE, which has no layout table, for an unpatched libgomp.  Close it
   even on failure.  */

ompd_rc_t
gompd_open_stock (gompd_space_t *space)
{
  CHECK_RET (gompd_alloc (1, sizeof *space->stock, &space->stock));
  space->source = &gompd_stock_source;
  CHECK_RET (gompd_choose_release (space));
  space->stock->knows_pthread_offset
      = space->stock->machine->has_pthread_at_pointer;
  return ompd_rc_ok;
}

void
gompd_close_stock (gompd_space_t *space)
{
  if (space->stock != NULL)
    gompd_free_census (space->stock);
  gompd_free (space->stock);
}

/* The program may have unloaded a library since, and put another there.  */

static void
forget_other_code (struct gompd_stock *stock)
{
  for (size_t i = 0; i < COUNT_OF (stock->code.lines); i++)
    if (!gompd_is_runtime (stock, stock->code.lines[i].address, 0))
      stock->code.lines[i].address = 0;
}

/* Take in the tool's threads, and tell in *ARE_ALL whether each was found.  */

static ompd_rc_t
list_threads (gompd_snapshot_t *snapshot, bool *are_all)
{
  gompd_space_t *space = snapshot->base.space;
  struct gompd_stock *stock = space->stock;
  stock->listed_in = space->call;
  forget_other_code (stock);
  *are_all = snapshot->threads.count > 0;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    {
      struct gompd_stock_thread *thread = NULL;
      CHECK_ROW (snapshot->threads.at[i].status,
		 gompd_list_native (
		     space, &snapshot->thread_facts.at[i].native, &thread));
      *are_all &= thread != NULL && thread->native != NULL;
    }

  /* Any member may be the one that knows the function of its region.  */
  for (size_t i = 0; i < stock->threads.count; i++)
    if (stock->threads.at[i]->base.read_in == space->call
	&& stock->threads.at[i]->native != NULL)
      CHECK_FATAL (
	  space->source->read_records (space, &stock->threads.at[i]->base));
  return ompd_rc_ok;
}

/* May THREAD be where its chains are half changed?  Without frames, the
   runtime may have called whatever it is in.  */

static bool
may_be_changing (const struct gompd_stock_thread *thread)
{
  return (thread->marks.is_inside || !thread->marks.has_frames)
	 && !gompd_is_waiting (thread);
}

/* What cannot be known of a thread is no damage.  */

static void
finish_thread (gompd_snapshot_t *snapshot, int64_t index)
{
  gompd_thread_row_t *row = &snapshot->threads.at[index];
  struct gompd_thread_facts *facts = &snapshot->thread_facts.at[index];
  const struct gompd_stock_thread *thread
      = (const void *) snapshot->records->threads.at[index];
  if (thread == NULL)
    return;
  if (row->status == ompd_rc_unavailable
      || (thread->confirmed == ompd_rc_error && may_be_changing (thread)))
    {
      row->status = ompd_rc_ok;
      row->state = thread->marks.is_inside && may_be_changing (thread)
		       ? ompt_state_overhead
		       : ompt_state_undefined;
      return;
    }
  facts->is_held_up = (row->status == ompd_rc_ok && thread->rest.stays
		       && gompd_is_waiting (thread));
  if (row->state == ompt_state_idle && !thread->is_at_dock)
    facts->is_held_up = false;
}

/* Until its thread has begun an implicit task, that may be garbage.  */

static void
forget_unbegun_tasks (gompd_snapshot_t *snapshot)
{
  for (size_t i = 0; i < snapshot->tasks.count; i++)
    if (snapshot->tasks.at[i].state == gompd_task_off_stack)
      snapshot->records->tasks.at[i] = 0;
}

/* Fill in SNAPSHOT, which has the tool's threads, as the request's FLAGS say.
 */

ompd_rc_t
gompd_read_stock (gompd_snapshot_t *snapshot, uint64_t flags)
{
  gompd_space_t *space = snapshot->base.space;
  bool are_all;
  CHECK_RET (gompd_alloc (1, sizeof *snapshot->records, &snapshot->records));
  snapshot->records->runtime.space = space;
  CHECK_RET (list_threads (snapshot, &are_all));
  CHECK_RET (gompd_read_threads (snapshot));
  for (size_t i = 0; i < snapshot->threads.count; i++)
    finish_thread (snapshot, i);
  forget_unbegun_tasks (snapshot);
  CHECK_RET (gompd_read_queues (
      snapshot, flags & (GOMPD_REQUEST_TASKS | GOMPD_REQUEST_FINDINGS)));
  CHECK_RET (gompd_read_locks (snapshot, space->stock->critical_lock,
			       space->stock->atomic_lock));
  if (!(flags & GOMPD_REQUEST_FINDINGS))
    return ompd_rc_ok;

  snapshot->process.whole &= are_all;
  if (are_all)
    CHECK_RET (gompd_find_lost_threads (snapshot));
  CHECK_RET (gompd_read_settings (snapshot));
  CHECK_RET (gompd_resolve_waits (snapshot));

  /* An idle worker may have been woken, and not have got far yet.  */
  for (size_t i = 0; i < snapshot->threads.count; i++)
    snapshot->thread_facts.at[i].is_parked
	&= snapshot->thread_facts.at[i].is_held_up;
  return ompd_rc_ok;
}
