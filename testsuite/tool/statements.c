/* Take in a statement of the program, and check OMPD against it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "model.h"
#include "report.h"
#include <stdlib.h>

/* Give THREAD, which speaks outside any stated task, its initial task.  */

static void
begin_initial_task (struct thread *thread, int line)
{
  struct process_notes *notes = thread->process->notes;
  truth_t region = add_entity (notes, (struct entity){
					  .kind = REGION_HANDLE,
					  .line = line,
					  .generator = ompd_generator_program,
					  .size = 1,
				      });
  thread->notes->current = add_entity (notes, (struct entity){
						  .kind = TASK_HANDLE,
						  .line = line,
						  .lwp = thread->lwp,
						  .region = region,
					      });
  thread->notes->may_be_foreign = thread->lwp != thread->process->pid;
}

/* Put on THREAD's stack the target task that runs the body of REGION.  */

static void
begin_target_task (struct thread *thread, struct entity *region)
{
  struct process_notes *notes = thread->process->notes;
  const struct entity *below = entity (notes, thread->notes->current);
  region->generator = ompd_generator_target;
  region->generating = thread->notes->current
      = add_entity (notes, (struct entity){
			       .kind = TASK_HANDLE,
			       .line = region->line,
			       .generating = region->generating,
			       .lwp = thread->lwp,
			       .is_explicit = true,
			       .region = below->region,
			       .below = thread->notes->current,
			       .thread_num = below->thread_num,
			   });
}

static truth_t
begin_task (struct thread *thread, const struct statement *statement)
{
  struct process_notes *notes = thread->process->notes;
  struct entity *origin = entity (notes, statement->subject);
  if (origin->generator == TRUTH_TARGET_NOWAIT)
    begin_target_task (thread, origin);

  struct entity task = { .kind = TASK_HANDLE,
			 .line = statement->line,
			 .generating = statement->subject,
			 .lwp = thread->lwp,
			 .is_explicit = origin->kind == TASK_HANDLE,
			 .region = origin->region,
			 .below = thread->notes->current,
			 .thread_num = statement->thread_num,
			 .body = statement->body };
  if (!task.is_explicit)
    {
      task.region = statement->subject;
      task.generating = origin->generating;
      if (task.thread_num != 0)
	task.below = 0;
      origin->size = statement->team_size;
      origin->level = statement->level;
      origin->active_level = statement->active_level;
    }
  thread->notes->may_be_foreign = false;
  return thread->notes->current = add_entity (notes, task);
}

static void
leave_task (struct thread *thread)
{
  struct process_notes *notes = thread->process->notes;
  struct entity *task = entity (notes, thread->notes->current);
  thread->notes->left = thread->notes->current;
  task->phase = LEFT;
  /* A team's implicit task goes on to the barrier, where it may run others.
   */
  if (!task->is_explicit
      && entity (notes, task->region)->generator == ompd_generator_parallel)
    return;
  thread->notes->current = task->below;

  struct entity *below = entity (notes, task->below);
  if (below->is_explicit && below->body.function == 0)
    {
      below->phase = LEFT;
      thread->notes->current = below->below;
    }
}

static void
end_region (struct thread *thread, truth_t region)
{
  struct process_notes *notes = thread->process->notes;
  const struct entity *current = entity (notes, thread->notes->current);
  if (current->region == region)
    thread->notes->current = current->below;
  for (truth_t i = 1; i <= notes->last_entity; i++)
    if (i == region || entity (notes, i)->region == region)
      entity (notes, i)->phase = ENDED;
}

/* Note what the program has said of THREAD, which is in STATE.  */

static void
note_truth (struct thread *thread, int state, uint64_t wait_id)
{
  struct process_notes *notes = thread->process->notes;
  const struct entity *task = entity (notes, thread->notes->current);
  const struct entity *region = entity (notes, task->region);
  thread->notes->last_seen = (struct thread_truth){
    thread->lwp,   state,	 wait_id,	  task->body.function,
    region->level, region->size, task->thread_num
  };
}

/* Check the THREAD that makes STATEMENT, with the ICVs in TEXT.  */

static void
check_speaker (struct thread *thread, const struct statement *statement,
	       char *text)
{
  struct process_notes *notes = thread->process->notes;
  struct thread_notes *own = thread->notes;
  thread_t *handle = ask_thread (notes->space, thread->lwp);
  if (handle == NULL && own->may_be_foreign)
    return;
  if (own->self == 0)
    own->self = add_entity (notes, (struct entity){ .kind = THREAD_HANDLE,
						    .line = statement->line });
  identify (notes, own->self, handle, true, "the thread");

  int state = statement->level > 0 ? ompt_state_work_parallel
				   : ompt_state_work_serial;
  expect_equal (ask_state (handle, NULL), state, "the state");
  note_truth (thread, state, 0);

  task_t *task = ask_current_task (handle);
  identify (notes, own->current, task, true, "the current task");
  identify (notes, entity (notes, own->current)->region,
	    ask_current_region (handle), true, "the current region");
  check_stack (thread);
  check_brackets (thread);
  if (task != NULL && statement->verb != SAY_SETTINGS
      && statement->verb != SAY_RECORD)
    check_icvs (notes->space, task, text);
}

static struct thread *
find_member (struct process *process, truth_t region, int number)
{
  for (truth_t i = 1; i <= process->notes->last_entity; i++)
    {
      const struct entity *task = entity (process->notes, i);
      if (task->region == region && task->thread_num == number)
	for (struct thread *t = process->threads; t != NULL; t = t->next)
	  if (t->lwp == task->lwp)
	    return t;
    }
  return NULL;
}

/* Return the wait id of the thread that STATEMENT awaits, or NOT_YET.  */

static int64_t
await (struct process *process, const struct statement *statement)
{
  struct process_notes *notes = process->notes;
  struct thread *thread
      = find_member (process, statement->subject, statement->number);
  thread_t *handle = thread ? ask_thread (notes->space, thread->lwp) : NULL;
  ompd_wait_id_t wait_id = 0;
  int64_t state = ask_state (handle, &wait_id);
  int wanted = statement->state;
  if (options.api_version == 201811
      && wanted == ompt_state_wait_barrier_implementation)
    wanted = ompt_state_wait_barrier;
  if (state != wanted && !statement->last_try)
    return NOT_YET;
  if (!expect_equal (state, wanted, "the awaited state"))
    return 0;
  if (statement->address != 0)
    expect_equal (wait_id, statement->address, "the wait id");
  note_truth (thread, state, statement->address);
  if (state == ompt_state_idle)
    return 0;

  const struct entity *task = entity (notes, thread->notes->current);
  identify (notes, thread->notes->current, ask_current_task (handle), true,
	    "the waiting task");
  struct frames frames;
  if (task->phase == RUNNING)
    expect (ask_frames (task->handle, &frames)
		&& frames.enter.frame_address.address != 0
		&& frames.enter.frame_address.address < task->body.cfa,
	    "a waiting task has no enter frame below its body");
  return wait_id;
}

static void
record_process (struct process *process, const char *path)
{
  target_t *target = &process->notes->target;
  struct thread_truth *truths
      = allocate (target->thread_count * sizeof *truths);
  size_t count = 0;
  for (struct thread *thread = process->threads; thread; thread = thread->next)
    if (thread->notes->last_seen.lwp != 0)
      truths[count++] = thread->notes->last_seen;
  record (target, truths, count, path);
  free (truths);
}

/* Do what STATEMENT of THREAD calls for before THREAD is checked, and return
   the reply.  */

static int64_t
apply (struct thread *thread, const struct statement *statement)
{
  struct process_notes *notes = thread->process->notes;
  struct thread_notes *own = thread->notes;
  if (statement->verb == SAY_TASK)
    return begin_task (thread, statement);
  if (own->current == 0)
    begin_initial_task (thread, statement->line);

  switch (statement->verb)
    {
    case SAY_REGION:
      return add_entity (notes,
			 (struct entity){ .kind = REGION_HANDLE,
					  .line = statement->line,
					  .generator = statement->number,
					  .generating = own->current });
    case SAY_REGION_ENDED:
      end_region (thread, statement->subject);
      break;
    case SAY_TASK_ENDED:
      entity (notes, statement->subject)->phase = ENDED;
      break;
    case SAY_AWAIT:
      return await (thread->process, statement);
    case SAY_FOREIGN:
      expect (ask_thread (notes->space, thread->lwp) == NULL
		  && ask_pthread (notes->space, thread->registers.fs_base)
			 == NULL,
	      "a foreign thread has a handle");
      break;
    case SAY_PACE:
      thread->process->pace = statement->number;
      notes->watched_lock = statement->address;
      break;
    case SAY_MAY_WAIT:
      own->may_wait = statement->state;
      break;
    case SAY_HOLDS:
      own->holds = statement->number;
      break;
    default:
      break;
    }
  return own->current;
}

void
hear_statement (struct thread *thread)
{
  struct process *process = thread->process;
  uint64_t address = thread->registers.rdi;
  struct statement statement;
  require (tracee_read (process, address, sizeof statement, &statement),
	   "reading a statement");
  char *text = allocate (statement.text_size + 1);
  tracee_read (process, (uintptr_t) statement.text, statement.text_size, text);
  if (statement.verb == SAY_LEAVE)
    set_scene ("leaving the task of line %d, as thread %d",
	       entity (process->notes, statement.subject)->line,
	       statement.thread_num);
  else
    set_scene ("line %d, as thread %d", statement.line, statement.thread_num);

  struct thread_notes before = *thread->notes;
  thread->notes->left = 0;
  thread->notes->may_wait = 0;
  int64_t reply = apply (thread, &statement);
  tracee_write (process, address + offsetof (struct statement, reply),
		sizeof reply, &reply);

  if (reply != NOT_YET)
    {
      check_speaker (thread, &statement, text);
      check_samples (thread, &before);
      check_kept_handles (process->notes);
    }
  if (statement.verb == SAY_LEAVE)
    leave_task (thread);
  else if (statement.verb == SAY_SETTINGS)
    check_settings (process->notes->space, text);
  else if (statement.verb == SAY_RECORD)
    record_process (process, text);
  free (text);
}
