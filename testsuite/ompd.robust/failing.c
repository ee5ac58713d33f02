/* Make each callback of each call fail in turn, in the recordings that are
   the arguments.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "calls.h"
#include "recording.h"
#include "report.h"
#include "snapshot.h"
#include <string.h>

static unsigned long failures, survived;
static bool is_unpatched;

/* Whether RC reads as a fact about the program.  In an unpatched libgomp, much
   is unavailable only because it cannot be known.  */

static bool
is_answer (ompd_rc_t rc)
{
  return rc == ompd_rc_ok || (rc == ompd_rc_unavailable && !is_unpatched)
	 || rc == ompd_rc_stale_handle || rc == ompd_rc_incomplete;
}

/* A visitor like sum_outcome, which first makes CALL fail in every way.  The
   library may get round a failure, but only to the right answer.  */

static void
fail_in_turn (const struct call *call, void *checksum)
{
  /* A snapshot marks what it cannot read, unless it is told to stop.  */
  bool may_be_partial = strcmp (call->routine->outputs, "S") == 0
			&& usage.failure != ompd_rc_callback_error;
  struct outcome answer = { 0 };
  bool has_answer = false;
  for (unsigned long failing = 1;; failing++)
    {
      set_scene ("%s %s, with code %d from callback %lu", call->routine->name,
		 call->icv ? call->icv->name : "", usage.failure, failing);
      struct outcome outcome = make_call (call, failing);
      bool failed = outcome.callbacks >= failing;
      failures += failed;
      if (failed && !is_answer (outcome.rc))
	expect (!outcome.wrote, "code %d comes with an output", outcome.rc);
      else if (!may_be_partial)
	{
	  survived += failed;
	  expect (
	      !has_answer
		  || (outcome.rc == answer.rc && outcome.sum == answer.sum),
	      "code %d%s differs from code %d%s of the failure before",
	      outcome.rc, outcome.text, answer.rc, answer.text);
	  answer = outcome;
	  has_answer = true;
	}
      if (!failed)
	break;
    }
  sum_outcome (call, checksum);
}

/* Make each callback of a first snapshot of TARGET fail.  What is left may
   prove less than the whole, such as only that all sleep, but nothing else. */

static void
fail_snapshots (target_t *target)
{
  int64_t proven = GOMPD_NONE;
  for (unsigned long failing = 0, count = 0; failing <= count; failing++)
    {
      set_scene ("a snapshot, with code %d from callback %lu", usage.failure,
		 failing);
      space_t *space;
      gompd_snapshot_t *snapshot;
      require (ompd_process_initialize (target, &space) == ompd_rc_ok,
	       "ompd_process_initialize");
      usage.calls = 0;
      usage.failing_call = failing;
      ompd_rc_t rc = take_snapshot (space, target, &snapshot);
      usage.failing_call = 0;
      failures += failing != 0;
      if (failing == 0)
	count = usage.calls;
      if (rc == ompd_rc_ok)
	{
	  check_snapshot (snapshot);
	  const gompd_finding_row_t *stuck = stuck_finding (snapshot);
	  if (failing == 0 && stuck != NULL)
	    proven = stuck->kind;
	  expect (stuck == NULL || stuck->kind == proven
		      || (proven != GOMPD_NONE
			  && stuck->kind == gompd_finding_all_asleep),
		  "a finding rests on a failure");
	  gompd_rel_snapshot (snapshot);
	}
      release_handle (SPACE_HANDLE, space);
      expect_equal (usage.blocks, 0, "the number of leaked blocks");
    }
}

int
main (int argc, char **argv)
{
  const ompd_rc_t codes[]
      = { ompd_rc_error, ompd_rc_callback_error, ompd_rc_unavailable };
  for (int i = 1; i < argc; i++)
    {
      struct recording *recording = load_recording (argv[i]);
      start_replay (recording);
      is_unpatched
	  = recording->target.look_up (&recording->target, "gompd_layout")
	    == 0;
      uint64_t undisturbed = 0;
      explore (&recording->target, sum_outcome, &undisturbed);
      for (size_t j = 0; j < COUNT (codes); j++)
	{
	  uint64_t sum = 0;
	  usage.failure = codes[j];
	  explore (&recording->target, fail_in_turn, &sum);
	  set_scene ("%s", argv[i]);
	  expect (sum == undisturbed, "failures have changed later answers");
	  expect_equal (usage.blocks, 0, "the number of leaked blocks");
	  fail_snapshots (&recording->target);
	}
      ompd_finalize ();
    }
  printf ("failures %lu\nsurvived %lu\n", failures, survived);
  return verdict ();
}
