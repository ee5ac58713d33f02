/* Holding libgompd's answers against the testimonies of witness.c.  Each is
   right or is unavailable.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "hearing.h"
#include "report.h"
#include "testimony.h"
#include <stdio.h>

static unsigned long heard, asked, answers, whole_stacks, gaps;

static void
expect_if_known (int64_t found, int64_t unknown, int64_t wanted,
		 const char *what)
{
  asked++;
  answers += found != unknown;
  if (found != unknown)
    expect_equal (found, wanted, what);
}

/* The ICV called NAME for TASK, or the first number of a list.  */

static int64_t
ask_first (space_t *space, task_t *task, const char *name)
{
  const struct icv *icv = find_icv (name);
  void *handle = ask_scope_handle (space, task, icv->scope);
  ompd_word_t value;
  if (handle == NULL)
    return UNKNOWN;
  ompd_rc_t rc = ompd_get_icv_from_scope (handle, icv->scope, icv->id, &value);
  return rc == ompd_rc_incomplete || answered (rc, name) ? value : UNKNOWN;
}

static void
ask_routines (space_t *space, const struct testimony *said)
{
  thread_t *thread = ask_pthread (space, said->pthread);
  task_t *task = ask_current_task (thread);
#define ASK(name, icv, call) \
  expect_if_known (ask_first (space, task, icv), UNKNOWN, said->name, icv);
  FOREACH_SWORN_ICV (ASK)
  expect_if_known (ask_task_icv (task, "explicit-task-var"), UNKNOWN,
		   said->is_explicit != 0, "explicit-task-var");

  /* The list that it starts with has more items, known or not.  */
  const struct icv *list = find_icv ("nthreads-var");
  ompd_word_t first;
  expect (task == NULL || said->level > 0
	      || ompd_get_icv_from_scope (task, list->scope, list->id, &first)
		     == ompd_rc_incomplete,
	  "the first of nthreads-var passes for all");

  region_t *region = ask_current_region (thread);
  thread_t *member = ask_member (region, said->thread_num);
  expect (member == NULL || same (THREAD_HANDLE, member, thread),
	  "another thread has its number");
  if (said->level > 0)
    expect_if_known (
	ask_task_icv (ask_generating (ask_member_task (region, 0)),
		      "thread-num-var"),
	UNKNOWN, said->outer_num, "the ancestor's number");
  release_answers ();
}

/* The start of the function that called testify, which is the task's own.  */

static uint64_t
body_of (const gompd_native_thread_t *native, const struct testimony *said)
{
  for (size_t i = 0; i < native->frame_count; i++)
    if (native->frames[i].program_counter == said->code)
      return native->frames[i].function;
  return 0;
}

/* Count the tasks from TASK down its stack, or give GOMPD_NONE at a gap.  */

static int64_t
count_stack (gompd_snapshot_t *snapshot, const gompd_task_row_t *task)
{
  for (int64_t depth = 1;; depth++)
    {
      bool is_explicit = task->kind >= gompd_task_undeferred;
      const gompd_task_row_t *below = get_row (
	  snapshot, gompd_table_tasks,
	  is_explicit ? task->scheduling_task : task->generating_task);
      if (below == NULL || below->thread != task->thread)
	return is_explicit ? GOMPD_NONE : depth;
      task = below;
    }
}

static void
read_rows (gompd_snapshot_t *snapshot, const gompd_native_thread_t *native,
	   const gompd_thread_row_t *thread, const struct testimony *said)
{
  const gompd_task_row_t *task
      = get_row (snapshot, gompd_table_tasks, thread->task);
  const gompd_region_row_t *region
      = get_row (snapshot, gompd_table_regions, thread->region);
  expect_if_known (thread->state, ompt_state_undefined,
		   said->level ? ompt_state_work_parallel
			       : ompt_state_work_serial,
		   "the state");
  expect_if_known (thread->thread_num, GOMPD_NONE, said->thread_num,
		   "the row's number");
  if (task == NULL || region == NULL)
    return;
  expect_equal (region->size, said->size, "the row's team size");
  expect_equal (region->level, said->level, "the row's level");
  expect_equal (task->kind >= gompd_task_undeferred, said->is_explicit != 0,
		"whether the row's task is explicit");
  if (native->frame_count == 0)
    return;

  expect (said->level == 0 || task->exit_frame >= said->local,
	  "the task's frames end too soon");
  /* The body of the task that does not count itself is only a jump.  */
  if (said->is_explicit < 0)
    return;
  expect_if_known (task->function, 0, body_of (native, said), "the function");
  expect_if_known (count_stack (snapshot, task), GOMPD_NONE, said->depth,
		   "the number of tasks on the stack");
  gaps += count_stack (snapshot, task) == GOMPD_NONE;
  whole_stacks += count_stack (snapshot, task) > 3;
}

void
hear_witnesses (space_t *space, target_t *target, gompd_snapshot_t *snapshot)
{
  static uint64_t address;
  struct testimony all[MAX_WITNESSES];
  if (address == 0)
    address = target->look_up (target, "testimonies");
  require (target->read (target, address, sizeof all, all), "the testimonies");

  /* Most of these are static variables, and a part would pass for all.  */
  const char *const *settings;
  expect_equal (ompd_get_display_control_vars (space, &settings),
		ompd_rc_unavailable, "the code for the control variables");
  for (size_t i = 0; i < target->thread_count; i++)
    for (const struct testimony *said = all; said < all + COUNT (all); said++)
      if (said->lwp == (int64_t) target->threads[i].lwp)
	{
	  heard++;
	  read_rows (snapshot, &target->threads[i],
		     get_row (snapshot, gompd_table_threads, i), said);
	  ask_routines (space, said);
	}
}

void
close_hearing (void)
{
  printf ("testimonies %lu, questions %lu, answers %lu\n", heard, asked,
	  answers);
  expect (whole_stacks > 0, "no deep stack of tasks was seen");
  expect (gaps == 0, "%lu stacks of tasks had gaps", gaps);
  expect (answers > asked * 0.9, "too little was answered");
}
