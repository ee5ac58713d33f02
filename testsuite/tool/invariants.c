/* What holds in any OpenMP program, wherever it is stopped.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "invariants.h"
#include "report.h"

/* No program under test has a longer chain of regions or of tasks.  */
#define MAX_CHAIN 100000

static void
expect_if_known (int64_t found, int64_t wanted, const char *what)
{
  if (found != UNKNOWN && wanted != UNKNOWN)
    expect_equal (found, wanted, what);
}

static void
check_ids (space_t *space, thread_t *thread,
	   const gompd_native_thread_t *native)
{
  expect_equal (ask_thread_id (thread, OMPD_THREAD_ID_LWP), native->lwp,
		"the LWP");
  expect_equal (ask_thread_id (thread, OMPD_THREAD_ID_PTHREAD),
		native->pthread, "the pthread_t");
  expect (same (THREAD_HANDLE, thread, ask_pthread (space, native->pthread)),
	  "the pthread_t and the LWP name different threads");
  space_t *home = NULL;
  ompd_get_device_from_thread (thread, &home);
  expect (home == space, "the thread is not in its process");
}

static void
check_state (thread_t *thread, region_t *region, task_t *task)
{
  ompd_wait_id_t wait_id;
  int64_t state = ask_state (thread, &wait_id);
  if (state == UNKNOWN)
    return;
  expect (is_enumerated_state (state), "state %#x is not enumerated",
	  (int) state);
  if (state >= ompt_state_wait_mutex && state <= ompt_state_wait_ordered)
    expect (wait_id != ompt_wait_id_none, "state %#x has no wait id",
	    (int) state);
  if (state == ompt_state_idle)
    expect (region == NULL && task == NULL, "an idle thread is at work");
  if (state == ompt_state_work_serial || state == ompt_state_work_parallel)
    expect (region != NULL && task != NULL, "a thread works on nothing");
  if (state == ompt_state_work_serial)
    expect_if_known (ask_task_icv (task, "levels-var"), 0,
		     "the level of serial work");
  if (state == ompt_state_work_parallel)
    expect (ask_region_icv (region, "levels-var") != 0,
	    "parallel work is at level 0");
}

/* Check REGION against OUTER, which encloses it if it is not null.  */

static void
check_nesting (region_t *region, region_t *outer)
{
  int64_t generator = ask_region_icv (region, "team-generator-var");
  int64_t size = ask_region_icv (region, "team-size-var");
  int64_t level = ask_region_icv (region, "levels-var");
  int64_t active = ask_region_icv (region, "active-levels-var");
  if (generator == UNKNOWN || size == UNKNOWN)
    return;
  if (generator == ompd_generator_program)
    expect (outer == NULL, "something encloses an outermost region");
  if (generator != ompd_generator_parallel)
    {
      expect_equal (size, 1, "an implicit region's size");
      expect_equal (level, 0, "an implicit region's level");
      expect_equal (active, 0, "an implicit region's active level");
    }
  else if (expect (size > 0 && level > 0 && active >= 0,
		   "a region's numbers are not positive"))
    {
      expect_if_known (ask_region_icv (outer, "levels-var"), level - 1,
		       "the enclosing level");
      expect_if_known (ask_region_icv (outer, "active-levels-var"),
		       active - (size > 1), "the enclosing active level");
    }
}

static void
check_regions (region_t *region)
{
  for (int i = 0; region && expect (i < MAX_CHAIN, "endless regions"); i++)
    {
      region_t *outer = ask_enclosing (region);
      check_nesting (region, outer);
      region = outer;
    }
}

/* Check that REGION has as many members as it says, each with its number.  */

static void
check_team (region_t *region)
{
  int64_t size = ask_region_icv (region, "team-size-var");
  if (size == UNKNOWN)
    return;
  for (int i = 0; i < size; i++)
    expect_if_known (
	ask_task_icv (ask_member_task (region, i), "thread-num-var"), i,
	"a member's number");

  thread_t *thread;
  task_t *task;
  const int outside[] = { -1, size };
  for (size_t i = 0; i < COUNT (outside); i++)
    {
      expect_equal (ompd_get_thread_in_parallel (region, outside[i], &thread),
		    ompd_rc_bad_input, "the code for a thread off the team");
      expect_equal (ompd_get_task_in_parallel (region, outside[i], &task),
		    ompd_rc_bad_input, "the code for a task off the team");
    }
}

/* Check that FRAME lies no lower than *FLOOR, which then rises to it.  */

static void
check_frame (const ompd_frame_info_t *frame, uint64_t *floor)
{
  uint64_t address = frame->frame_address.address;
  if (address == 0)
    return;
  expect ((frame->frame_flag & ompt_frame_stackaddress) != 0
	      && (frame->frame_flag
		  & ~(ompt_frame_stackaddress | ompt_frame_application))
		     == 0,
	  "a frame has the flag %#x", (int) frame->frame_flag);
  expect (address >= *floor, "frame %#" PRIx64 " is below %#" PRIx64, address,
	  *floor);
  *floor = address;
}

/* Check TASK, which is on THREAD's stack above FLOOR.  Return the task that
   lies under it there.  */

static task_t *
check_stacked_task (thread_t *thread, task_t *task, uint64_t *floor)
{
  struct frames frames;
  if (ask_frames (task, &frames))
    {
      check_frame (&frames.enter, floor);
      check_frame (&frames.exit, floor);
    }

  region_t *region = ask_task_region (task);
  int64_t number = ask_task_icv (task, "thread-num-var");
  if (region == NULL || number == UNKNOWN)
    return NULL;
  thread_t *member = ask_member (region, number);
  expect (member == NULL || same (THREAD_HANDLE, member, thread),
	  "another thread has number %d", (int) number);

  task_t *below = ask_scheduling (task);
  if (ask_task_icv (task, "explicit-task-var") == 1)
    {
      expect (below == NULL
		  || same (REGION_HANDLE, ask_task_region (below), region),
	      "a task is scheduled by one of another region");
      return below;
    }
  expect (below == NULL, "an implicit task has a scheduling task");
  task_t *listed = ask_member_task (region, number);
  expect (listed == NULL || same (TASK_HANDLE, listed, task),
	  "another implicit task has number %d", (int) number);
  if (number != 0)
    return NULL;
  check_team (region);
  return ask_generating (task);
}

static void
check_ancestors (task_t *task)
{
  for (int i = 0; task && expect (i < MAX_CHAIN, "endless ancestors"); i++)
    {
      task_t *parent = ask_generating (task);
      region_t *home = ask_task_region (task);
      if (ask_task_icv (task, "explicit-task-var") == 0)
	home = ask_enclosing (home);
      region_t *found = ask_task_region (parent);
      expect (home == NULL || found == NULL
		  || same (REGION_HANDLE, home, found),
	      "a generating task is in the wrong region");
      task = parent;
    }
}

void
check_invariants (space_t *space, const target_t *target)
{
  for (size_t i = 0; i < target->thread_count; i++)
    {
      const gompd_native_thread_t *native = &target->threads[i];
      thread_t *thread = ask_thread (space, native->lwp);
      if (thread == NULL)
	continue;
      region_t *region = ask_current_region (thread);
      task_t *task = ask_current_task (thread);
      check_ids (space, thread, native);
      check_state (thread, region, task);
      check_regions (region);
      check_ancestors (task);
      uint64_t floor = native->stack_pointer;
      for (int n = 0; task && expect (n < MAX_CHAIN, "an endless stack"); n++)
	task = check_stacked_task (thread, task, &floor);
      release_answers ();
    }
}
