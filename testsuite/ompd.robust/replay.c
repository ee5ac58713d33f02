/* Hold the library against what a recorded program said of itself.  Print the
   findings that are proven.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "calls.h"
#include "invariants.h"
#include "recording.h"
#include "report.h"
#include "snapshot.h"

static void
check_truth (space_t *space, const struct thread_truth *truth)
{
  thread_t *thread = ask_thread (space, truth->lwp);
  ompd_wait_id_t wait_id = 0;
  expect_equal (ask_state (thread, &wait_id), truth->state, "the state");
  if (truth->wait_id != 0)
    expect_equal (wait_id, truth->wait_id, "the wait id");
  if (truth->state == ompt_state_idle)
    return;

  task_t *task = ask_current_task (thread);
  region_t *region = ask_current_region (thread);
  expect_equal (ask_function (task), truth->function, "the function");
  expect_equal (ask_task_icv (task, "thread-num-var"), truth->thread_num,
		"the thread's number");
  expect_equal (ask_region_icv (region, "levels-var"), truth->level,
		"the level");
  expect_equal (ask_region_icv (region, "team-size-var"), truth->team_size,
		"the team's size");
}

static void
forbid_error (const struct call *call, void *)
{
  ompd_rc_t rc = make_call (call, 0).rc;
  expect (rc <= ompd_rc_bad_input || rc == ompd_rc_incomplete
	      || (rc == ompd_rc_incompatible && call->icv != NULL),
	  "%s gives code %d", call->routine->name, rc);
}

int
main (int, char **argv)
{
  struct recording *recording = load_recording (argv[1]);
  target_t *target = &recording->target;
  set_scene ("%s", argv[1]);
  start_replay (recording);
  explore (target, forbid_error, NULL);

  space_t *space;
  gompd_snapshot_t *snapshot;
  require (ompd_process_initialize (target, &space) == ompd_rc_ok
	       && take_snapshot (space, target, &snapshot) == ompd_rc_ok,
	   "a snapshot");
  check_invariants (space, target);
  expect_equal (recording->truth_count, target->thread_count,
		"the number of threads that have spoken");
  for (size_t i = 0; i < recording->truth_count; i++)
    check_truth (space, &recording->truths[i]);

  const char *name = "nothing";
  const gompd_finding_row_t *stuck = stuck_finding (snapshot);
  if (stuck != NULL)
    gompd_get_finding_name (stuck->kind, &name);
  printf ("proven %s\n", name);
  return verdict ();
}
