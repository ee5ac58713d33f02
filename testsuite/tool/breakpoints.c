/* Check the ompd_bp_ points: each end matches its begin, with the region and
   the task that the standard names, and each pair stands for one thing that
   the program has stated.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "model.h"
#include "report.h"
#include <stdlib.h>

static int
begin_of_generator (int generator)
{
  return generator == ompd_generator_parallel ? PARALLEL_BEGIN
	 : generator == ompd_generator_teams  ? TEAMS_BEGIN
	 : generator == ompd_generator_target ? TARGET_BEGIN
					      : -1;
}

/* Check how REGION and TASK go together at the breakpoint BEGIN, or at its
   end.  */

static void
check_pair (int begin, region_t *region, task_t *task)
{
  expect (region != NULL && task != NULL, "the region or the task is missing");
  bool task_is_outside = begin == PARALLEL_BEGIN || begin == TEAMS_BEGIN;
  expect (same (REGION_HANDLE, ask_task_region (task),
		task_is_outside ? ask_enclosing (region) : region),
	  "the current task is in the wrong region");
  if (begin != TASK_BEGIN)
    expect_equal (
	begin_of_generator (ask_region_icv (region, "team-generator-var")),
	begin, "the breakpoint for the region's generator");
  if (begin == TARGET_BEGIN)
    expect_equal (ask_task_icv (task, "explicit-task-var"), 0,
		  "explicit-task-var");
}

static void
open_bracket (struct thread_notes *own, int begin, region_t *region,
	      task_t *task)
{
  struct bracket *bracket = allocate (sizeof *bracket);
  *bracket = (struct bracket){ own->bracket, begin, keep (region), keep (task),
			       false };
  own->bracket = bracket;
}

static void
close_bracket (struct thread_notes *own, int begin, region_t *region,
	       task_t *task)
{
  struct bracket *bracket = own->bracket;
  if (!expect (bracket != NULL && bracket->begin == begin,
	       "an end has no begin"))
    return;
  expect (same (REGION_HANDLE, region, bracket->region),
	  "the region differs from that at the begin");
  expect (same (TASK_HANDLE, task, bracket->task),
	  "the task differs from that at the begin");
  expect (bracket->stated || options.corpus_stops != 0,
	  "the program has run no such thing");

  own->bracket = bracket->outer;
  release_handle (TASK_HANDLE, bracket->task);
  if (begin == TASK_BEGIN)
    release_handle (REGION_HANDLE, bracket->region);
  else
    own->ended_region = bracket->region;
  free (bracket);
}

static void
check_ended_region (struct thread_notes *own)
{
  if (own->ended_region == NULL)
    return;
  expect_equal (probe (REGION_HANDLE, own->ended_region), ompd_rc_stale_handle,
		"the code for a region past its end");
  release_handle (REGION_HANDLE, own->ended_region);
  own->ended_region = NULL;
}

void
check_breakpoint (struct thread *thread, int breakpoint)
{
  struct process_notes *notes = thread->process->notes;
  struct thread_notes *own = thread->notes;
  expect (options.debug, "passed without OMP_DEBUG");
  if (breakpoint == DEVICE_BEGIN || breakpoint == DEVICE_END)
    {
      expect (options.corpus_stops != 0, "the program has used no device");
      return;
    }

  thread_t *handle = ask_thread (notes->space, thread->lwp);
  expect (handle != NULL, "the thread has no handle");
  check_ended_region (own);
  own->begins += breakpoint == THREAD_BEGIN;
  expect (own->begins == 1 && own->ends == 0,
	  "the thread has passed %d begins and %d ends", own->begins,
	  own->ends);
  own->ends += breakpoint == THREAD_END;
  if (breakpoint == THREAD_BEGIN || breakpoint == THREAD_END)
    {
      expect (own->bracket == NULL || options.corpus_stops != 0,
	      "a begin has no end");
      if (thread->lwp == thread->process->pid)
	{
	  notes->main_thread_is_open = breakpoint == THREAD_BEGIN;
	  notes->main_thread_has_ended = breakpoint == THREAD_END;
	}
      return;
    }

  int begin = breakpoint - breakpoint % 2;
  region_t *region = ask_current_region (handle);
  task_t *task = ask_current_task (handle);
  check_pair (begin, region, task);
  if (breakpoint == begin)
    open_bracket (own, begin, region, task);
  else
    close_bracket (own, begin, region, task);
}

/* Check that BRACKET was opened at BEGIN for the region and the task with
   those indices, and return the one around it.  */

static struct bracket *
claim (struct process_notes *notes, struct bracket *bracket, int begin,
       truth_t region, truth_t task)
{
  if (!expect (bracket != NULL && bracket->begin == begin,
	       "breakpoint %d was not passed for line %d", begin,
	       entity (notes, task)->line))
    return bracket;
  bracket->stated = true;
  expect (
      same (REGION_HANDLE, bracket->region, entity (notes, region)->handle)
	  && same (TASK_HANDLE, bracket->task, entity (notes, task)->handle),
      "breakpoint %d had another region or task", begin);
  return bracket->outer;
}

void
check_brackets (struct thread *thread)
{
  struct process_notes *notes = thread->process->notes;
  if (!options.debug)
    return;
  check_ended_region (thread->notes);

  struct bracket *bracket = thread->notes->bracket;
  truth_t index = thread->notes->current;
  for (const struct entity *task; (task = entity (notes, index))->generating;
       index = task->below)
    {
      if (task->phase == RUNNING)
	bracket = claim (notes, bracket, TASK_BEGIN, task->region, index);
      int begin = begin_of_generator (entity (notes, task->region)->generator);
      if (!task->is_explicit && task->thread_num == 0)
	bracket = claim (notes, bracket, begin, task->region,
			 begin == TARGET_BEGIN ? index : task->generating);
    }
  expect (bracket == NULL, "breakpoint %d has no end",
	  bracket ? bracket->begin : 0);
}

void
check_thread_exit (struct thread *thread)
{
  /* The runtime's destructor stops listening for threads that are ending.  */
  expect (thread->notes->begins == thread->notes->ends
	      || thread->process->notes->main_thread_has_ended,
	  "the thread has passed %d begins and %d ends", thread->notes->begins,
	  thread->notes->ends);
  check_ended_region (thread->notes);
}
