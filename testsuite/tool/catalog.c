/* The states and the ICVs that the library enumerates.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "catalog.h"
#include "callbacks.h"
#include "report.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STATE_LIMIT 0x200

/* The ICVs that the standard names, from version FIRST to version LAST.  */
static const struct
{
  ompd_word_t first, last;
  const char *names;
} required[] = {
  { 201811, 202411,
    "cancel debug display-affinity max-task-priority target-offload tool "
    "tool-libraries affinity-format stacksize wait-policy def-allocator "
    "place-partition dyn nthreads bind run-sched thread-limit levels "
    "active-levels default-device max-active-levels" },
  { 201811, 201811, "ompd-final ompd-implicit" },
  { 201811, 202011, "def-sched" },
  { 201811, 202111, "ompd-num-procs ompd-thread-num ompd-team-size" },
  { 202011, 202011, "implicit-task" },
  { 202011, 202111, "ompd-final-task ompd-implicit-task" },
  { 202011, 202411,
    "tool-verbose-init nteams teams-thread-limit num-procs final-task "
    "thread-num team-size" },
  { 202111, 202411, "explicit-task" },
  { 202411, 202411,
    "available-devices num-devices device-num place-assignment "
    "team-generator league-size team-num free-agent free-agent-thread-limit "
    "structured-thread-limit" },
};

struct icv icvs[MAX_ICVS];
size_t icv_count;
static bool states[STATE_LIMIT];

const struct icv *
find_icv (const char *name)
{
  for (size_t i = 0; i < icv_count; i++)
    if (strcmp (icvs[i].name, name) == 0)
      return &icvs[i];
  return NULL;
}

bool
is_enumerated_state (ompd_word_t state)
{
  return state >= 0 && state < STATE_LIMIT && states[state];
}

static void
load_states (ompd_address_space_handle_t *space, ompd_word_t version)
{
  memset (states, 0, sizeof states);
  ompd_word_t state = ompt_state_undefined;
  for (ompd_word_t more = 1; more;)
    {
      const char *name;
      if (!expect_equal (
	      ompd_enumerate_states (space, state, &state, &name, &more),
	      ompd_rc_ok, "the code of ompd_enumerate_states"))
	return;
      bool is_new
	  = expect (state >= 0 && state < STATE_LIMIT && !states[state],
		    "%s is private, or comes twice", name);
      free_block (name);
      if (!is_new)
	return;
      states[state] = true;
    }
  expect (version < 202411
	      || !(states[ompt_state_wait_barrier]
		   || states[ompt_state_wait_barrier_implicit]),
	  "a state that 6.0 removed is enumerated");
  expect (version > 201811
	      || !(states[ompt_state_wait_barrier_implementation]
		   || states[ompt_state_wait_barrier_teams]),
	  "a state that 5.0 lacks is enumerated");
}

static void
load_icvs (ompd_address_space_handle_t *space, ompd_word_t version)
{
  ompd_icv_id_t id = ompd_icv_undefined;
  icv_count = 0;
  for (int more = 1; more; icv_count++)
    {
      require (icv_count < MAX_ICVS, "the ICVs have no end");
      struct icv *icv = &icvs[icv_count];
      const char *name;
      if (!expect_equal (
	      ompd_enumerate_icvs (space, id, &id, &name, &icv->scope, &more),
	      ompd_rc_ok, "the code of ompd_enumerate_icvs"))
	return;
      expect (find_icv (name) == NULL, "%s comes twice", name);
      expect (icv->scope >= ompd_scope_global
		  && icv->scope <= (version < 202411 ? ompd_scope_task
						     : ompd_scope_target),
	      "%s has the scope %d", name, icv->scope);
      icv->id = id;
      snprintf (icv->name, sizeof icv->name, "%s", name);
      free_block (name);
    }
}

void
load_catalog (ompd_address_space_handle_t *space, ompd_word_t version)
{
  load_states (space, version);
  load_icvs (space, version);
  for (size_t i = 0; i < COUNT (required); i++)
    if (required[i].first <= version && version <= required[i].last)
      {
	char stem[48], name[64];
	int length;
	for (const char *rest = required[i].names;
	     sscanf (rest, "%47s%n", stem, &length) == 1; rest += length)
	  {
	    sprintf (name, "%s-var", stem);
	    expect (find_icv (name) != NULL, "%s is not enumerated", name);
	  }
      }
}
