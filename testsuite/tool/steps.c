/* Check the answers between two statements of a stepped thread.  Each must
   be right for the one before or the one after, or be unavailable.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "model.h"
#include "report.h"
#include "snapshot.h"
#include <stdlib.h>
#include <string.h>

struct answers
{
  int64_t state, holds;
  int64_t function, is_explicit, thread_num, task_level;
  int64_t generator, size, level;
};

struct sample
{
  struct sample *next;
  /* When these answers were first given.  */
  uint64_t step;
  struct answers answers;
};

static void
take_sample (struct thread *thread, bool holds)
{
  thread_t *handle = ask_thread (thread->process->notes->space, thread->lwp);
  if (handle == NULL)
    return;
  task_t *task = ask_current_task (handle);
  region_t *region = ask_current_region (handle);
  struct answers answers = {
    ask_state (handle, NULL),
    holds,
    ask_function (task),
    ask_task_icv (task, "explicit-task-var"),
    ask_task_icv (task, "thread-num-var"),
    ask_task_icv (task, "levels-var"),
    ask_region_icv (region, "team-generator-var"),
    ask_region_icv (region, "team-size-var"),
    ask_region_icv (region, "levels-var"),
  };

  struct sample *last = thread->notes->samples;
  if (last != NULL && memcmp (&last->answers, &answers, sizeof answers) == 0)
    return;
  thread->notes->samples = allocate (sizeof *last);
  *thread->notes->samples
      = (struct sample){ last, thread->process->clock, answers };
}

int64_t
check_healthy (struct process_notes *notes)
{
  gompd_snapshot_t *snapshot;
  if (!answered (take_snapshot (notes->space, &notes->target, &snapshot),
		 "gompd_take_snapshot"))
    return GOMPD_NONE;
  check_snapshot (snapshot);
  const gompd_finding_row_t *stuck = stuck_finding (snapshot);
  if (!notes->just_forked)
    expect_equal (row_count (snapshot, gompd_table_threads),
		  notes->target.thread_count,
		  "the number of threads in a snapshot");
  expect (stuck == NULL || options.may_hang,
	  "finding %d calls a healthy program stuck",
	  stuck ? (int) stuck->kind : 0);

  int64_t state = gompd_lock_free, owner = GOMPD_NONE;
  if (notes->watched_lock != 0)
    answered (
	gompd_get_lock_owner (snapshot, notes->watched_lock, &state, &owner),
	"gompd_get_lock_owner");
  expect (state <= gompd_lock_held_by_unknown, "the lock is in state %d",
	  (int) state);
  gompd_rel_snapshot (snapshot);
  return state == gompd_lock_held ? owner : GOMPD_NONE;
}

void
take_samples (struct process *process)
{
  int64_t owner = check_healthy (process->notes), row = 0;
  for (struct thread *thread = process->threads; thread; thread = thread->next)
    take_sample (thread, row++ == owner);
  check_kept_handles (process->notes);
}

static bool
fits (int64_t answer, int64_t truth)
{
  return answer == UNKNOWN || answer == truth;
}

static bool
task_fits (const struct answers *answers, const struct entity *task,
	   const struct entity *region)
{
  return (task->body.function == 0
	  || fits (answers->function, task->body.function))
	 && fits (answers->is_explicit, task->is_explicit)
	 && fits (answers->thread_num, task->thread_num)
	 && fits (answers->task_level, region->level);
}

static bool
region_fits (const struct answers *answers, const struct entity *region)
{
  return fits (answers->generator, region->generator)
	 && fits (answers->size, region->size)
	 && fits (answers->level, region->level);
}

/* Whether a thread can be in STATE in TASK of REGION, or, if it is AT_EDGE,
   on its way into or out of it.  */

static bool
state_fits (int64_t state, const struct entity *task,
	    const struct entity *region, bool at_edge)
{
  bool at_team_edge = at_edge && !task->is_explicit;
  switch (state)
    {
    case ompt_state_work_serial:
      return region->level == 0;
    case ompt_state_work_parallel:
      return region->level > 0;
    case ompt_state_wait_barrier_implicit_parallel:
    case ompt_state_wait_barrier_implementation:
      return at_team_edge;
    case ompt_state_idle:
      return at_team_edge && task->thread_num != 0;
    default:
      return false;
    }
}

static void
check_sample (struct thread *thread, const struct thread_notes *before,
	      const struct sample *sample)
{
  struct process_notes *notes = thread->process->notes;
  const struct answers *answers = &sample->answers;
  const truth_t candidates[]
      = { before->left, before->current, thread->notes->current };
  bool task_ok = false, region_ok = false;
  bool state_ok = fits (answers->state, ompt_state_overhead)
		  || (before->may_wait && answers->state == before->may_wait);
  for (size_t i = 0; i < COUNT (candidates); i++)
    if (candidates[i] != 0)
      {
	const struct entity *task = entity (notes, candidates[i]);
	const struct entity *region = entity (notes, task->region);
	task_ok |= task_fits (answers, task, region);
	region_ok |= region_fits (answers, region);
	state_ok |= state_fits (answers->state, task, region,
				task->phase != RUNNING
				    || candidates[i] != before->current);
      }
  bool holds_ok = !answers->holds || before->holds || thread->notes->holds;
  if (before->holds && thread->notes->holds)
    holds_ok = answers->holds;

  expect (task_ok && region_ok && state_ok && holds_ok,
	  "step %" PRIu64 " had the wrong%s%s%s%s: state %#x, "
	  "function %#" PRIx64 ", number %d, level %d, size %d",
	  sample->step, task_ok ? "" : " task", region_ok ? "" : " region",
	  state_ok ? "" : " state", holds_ok ? "" : " owner",
	  (int) answers->state, (uint64_t) answers->function,
	  (int) answers->thread_num, (int) answers->level,
	  (int) answers->size);
}

void
check_samples (struct thread *thread, const struct thread_notes *before)
{
  for (struct sample *sample; (sample = thread->notes->samples) != NULL;)
    {
      check_sample (thread, before, sample);
      thread->notes->samples = sample->next;
      free (sample);
    }
}
