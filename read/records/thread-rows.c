/* The rows of the runtime's threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/thread-rows.h"
#include "read/records/stack-rows.h"
#include "read/records/state.h"
#include "read/records/threads.h"

/* Let thread row INDEX stand for THREAD.  */

static ompd_rc_t
assign_thread (gompd_snapshot_t *snapshot, int64_t index,
	       struct gompd_thread *thread)
{
  gompd_thread_row_t *row = &snapshot->threads.at[index];
  snapshot->records->threads.at[index] = thread;
  row->flags = GOMPD_THREAD_OPENMP;
  row->pthread = thread->pthread;
  if (row->lwp == 0)
    row->lwp = thread->lwp;
  if (thread->worker)
    {
      row->flags |= GOMPD_THREAD_WORKER;
      if (ACCESS (snapshot->base.space, gompd_runtime, worker_stack_size)
	      ->present)
	row->stack_size = RUNTIME (snapshot, worker_stack_size);
    }
  CHECK_RET (
      gompd_map_put (&snapshot->records->thread_at, thread->address, index));
  return gompd_map_put (&snapshot->records->thread_with_serial, thread->serial,
			index);
}

static ompd_rc_t
match_native_thread (gompd_snapshot_t *snapshot, int64_t index)
{
  const gompd_native_thread_t *native
      = &snapshot->thread_facts.at[index].native;
  CHECK_RET (APPEND (snapshot->records->threads, NULL));

  /* From outside a PID namespace, an LWP may be another thread's inside.  */
  struct gompd_thread *thread;
  ompd_rc_t rc = gompd_find_thread (
      snapshot->base.space, native->pthread ? GOMPD_BY_PTHREAD : GOMPD_BY_LWP,
      native->pthread ? native->pthread : native->lwp, &thread);
  if (rc != ompd_rc_unavailable)
    CHECK_ROW (snapshot->threads.at[index].status, rc);
  if (rc != ompd_rc_ok
      || gompd_map_get (&snapshot->records->thread_at, thread->address)
	     != GOMPD_NONE)
    return ompd_rc_ok;
  return assign_thread (snapshot, index, thread);
}

static ompd_rc_t
describe_thread (gompd_snapshot_t *snapshot, int64_t index)
{
  gompd_space_t *space = snapshot->base.space;
  struct gompd_thread *thread = snapshot->records->threads.at[index];
  struct gompd_state state;
  uint64_t place;
  CHECK_RET (gompd_add_stack (snapshot, thread, 0));
  if (thread->worker && thread->records.count > 0
      && thread->records.at[0].kind == GOMPD_MEMBER)
    snapshot->thread_facts.at[index].oldest_frame
	= thread->records.at[0].address;
  CHECK_RET (gompd_get_state (space, thread, &state));
  CHECK_RET (GET_VALUE (space, thread->thr, gomp_thread, place, &place));

  gompd_thread_row_t *row = &snapshot->threads.at[index];
  row->state = state.state;
  row->wait = state.wait;
  row->wait_id = state.id;
  row->place = (int64_t) place - 1;
  row->stamp = thread->now.stamp;

  /* For these waits, the state says all that they need.  */
  static const enum gompd_need_kind needs[]
      = { [gompd_wait_children] = GOMPD_NEEDS_CHILDREN,
	  [gompd_wait_taskgroup] = GOMPD_NEEDS_TASKGROUP,
	  [gompd_wait_dependences] = GOMPD_NEEDS_DEPENDENCES,
	  [gompd_wait_event] = GOMPD_NEEDS_NODE };
  if (state.asleep)
    snapshot->thread_facts.at[index].need
	= (struct gompd_need){ needs[state.wait], gompd_node_event, row->task,
			       state.id };
  return ompd_rc_ok;
}

/* Fill in the tool's threads and add the runtime's others, with all that is on
   their stacks.  */

ompd_rc_t
gompd_read_threads (gompd_snapshot_t *snapshot)
{
  gompd_space_t *space = snapshot->base.space;
  struct gompd_thread *const *listed;
  size_t count;
  ompd_rc_t damage
      = RUNTIME (snapshot, incomplete) ? ompd_rc_error : ompd_rc_ok;
  CHECK_ROW (damage, gompd_list_threads (space, &listed, &count));

  for (size_t i = 0; i < snapshot->threads.count; i++)
    CHECK_RET (match_native_thread (snapshot, i));
  for (size_t i = 0; i < count; i++)
    if (gompd_map_get (&snapshot->records->thread_at, listed[i]->address)
	== GOMPD_NONE)
      {
	CHECK_RET (gompd_add_thread (snapshot, &(gompd_native_thread_t){ 0 }));
	CHECK_RET (APPEND (snapshot->records->threads, NULL));
	CHECK_RET (
	    assign_thread (snapshot, snapshot->threads.count - 1, listed[i]));
      }

  snapshot->process.whole = damage == ompd_rc_ok;
  for (size_t i = 0; i < snapshot->threads.count; i++)
    {
      if (snapshot->records->threads.at[i] != NULL)
	CHECK_ROW (snapshot->threads.at[i].status,
		   describe_thread (snapshot, i));
      snapshot->process.whole &= snapshot->threads.at[i].status == ompd_rc_ok;
    }
  return ompd_rc_ok;
}
