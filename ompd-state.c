/* The standard's states of a thread.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-helper.h"
#include "read/records/state.h"

#define STATE(name)                        \
  {                                        \
    ompt_state_##name, "ompt_state_" #name \
  }

/* A tool starts the enumeration with the last of these.  */
static const struct
{
  ompt_state_t state;
  const char *name;
} states[] = {
  STATE (work_serial),
  STATE (work_parallel),
  STATE (wait_barrier_implicit_parallel),
  STATE (wait_barrier_implicit_workshare),
  STATE (wait_barrier_explicit),
  STATE (wait_barrier_implementation),
  STATE (wait_taskwait),
  STATE (wait_taskgroup),
  STATE (wait_lock),
  STATE (wait_critical),
  STATE (wait_atomic),
  STATE (wait_ordered),
  STATE (wait_target),
  STATE (wait_target_map),
  STATE (wait_target_update),
  STATE (idle),
  STATE (overhead),
  STATE (undefined),
};

/* STATE as the tool's version of the standard knows it.  */

static ompt_state_t
for_tool (ompt_state_t state)
{
  if (gompd_api_version < OMPD_5_1
      && state == ompt_state_wait_barrier_implementation)
    return ompt_state_wait_barrier;
  return state;
}

ompd_rc_t
ompd_get_state (ompd_thread_handle_t *thread, ompd_word_t *state,
		ompd_wait_id_t *wait_id)
{
  CHECK (thread, state);
  struct gompd_spot spot;
  struct gompd_state found;
  CHECK_RET (gompd_resolve (&thread->to, &spot));
  CHECK_RET (gompd_get_state (SPACE_OF (thread), spot.thread, &found));
  *state = for_tool (found.state);
  if (wait_id != NULL)
    *wait_id = found.id;
  return ompd_rc_ok;
}

ompd_rc_t
ompd_enumerate_states (ompd_address_space_handle_t *space,
		       ompd_word_t current_state, ompd_word_t *next_state,
		       const char **next_state_name, ompd_word_t *more_enums)
{
  CHECK (space, next_state, next_state_name, more_enums);
  size_t next = 0;
  if (current_state != ompt_state_undefined)
    {
      while (next < COUNT_OF (states)
	     && for_tool (states[next].state) != current_state)
	next++;
      if (++next >= COUNT_OF (states))
	return ompd_rc_bad_input;
    }

  ompt_state_t state = for_tool (states[next].state);
  CHECK_RET (gompd_copy_string (state == ompt_state_wait_barrier
				    ? "ompt_state_wait_barrier"
				    : states[next].name,
				next_state_name));
  *next_state = state;
  *more_enums = next + 1 < COUNT_OF (states);
  return ompd_rc_ok;
}
