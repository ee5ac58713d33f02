/* What a thread is doing, and what it waits for.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/state.h"
#include "read/records/constructs.h"
#include "read/records/stack.h"
#include "read/records/threads.h"

static const struct gompd_state waits[GOMPD_KINDS] = {
#define WAIT(kind, name, what) \
  [GOMPD_##kind]               \
      = { .state = ompt_state_wait_##name, .wait = gompd_wait_##what }
  WAIT (EXPLICIT_BARRIER, barrier_explicit, barrier),
  WAIT (WORKSHARE_BARRIER, barrier_implicit_workshare, barrier),
  WAIT (INTERNAL_BARRIER, barrier_implementation, barrier),
  WAIT (LOCK, lock, lock),
  WAIT (NEST_LOCK, lock, lock),
  WAIT (CRITICAL, critical, lock),
  WAIT (NAMED_CRITICAL, critical, lock),
  WAIT (ATOMIC, atomic, lock),
  WAIT (DOACROSS, ordered, doacross),
  WAIT (WIDE_DOACROSS, ordered, doacross),
  WAIT (POOL, barrier_implementation, pool),
  WAIT (TARGET_RUN, target, target),
  WAIT (TARGET_MAP, target_map, target),
  WAIT (TARGET_UPDATE, target_update, target),
  WAIT (SOME_BARRIER, barrier, barrier),
  WAIT (SOME_LOCK, mutex, lock),
};

static ompd_rc_t
taskwait_state (gompd_space_t *space, ompd_addr_t task, ompd_addr_t taskwait,
		struct gompd_state *state)
{
  struct gompd_struct copy;
  CHECK_RET (GET_STRUCT (space, taskwait, gomp_taskwait, &copy));
  bool depends = FIELD (&copy, gomp_taskwait, n_depend) != 0;
  *state = (struct gompd_state){
    ompt_state_wait_taskwait,
    depends ? gompd_wait_dependences : gompd_wait_children, task,
    depends ? FIELD (&copy, gomp_taskwait, in_depend_wait)
	    : FIELD (&copy, gomp_taskwait, in_taskwait)
  };
  return ompd_rc_ok;
}

/* TASK waits on SEMAPHORE: tell from whose it is what that means.  */

static ompd_rc_t
semaphore_state (gompd_space_t *space, struct gompd_spot task,
		 ompd_addr_t semaphore, struct gompd_state *state)
{
  ompd_addr_t address;
  struct gompd_struct copy;
  CHECK_RET (gompd_task_address (space, task, &address));
  CHECK_RET (GET_STRUCT (space, address, gomp_task, &copy));

  ompd_addr_t taskwait = FIELD (&copy, gomp_task, taskwait);
  if (semaphore == taskwait + OFFSET (space, gomp_taskwait, taskwait_sem))
    return taskwait_state (space, address, taskwait, state);

  ompd_addr_t group = FIELD (&copy, gomp_task, taskgroup);
  if (semaphore == group + OFFSET (space, gomp_taskgroup, taskgroup_sem))
    {
      uint64_t asleep;
      CHECK_RET (GET_VALUE (space, group, gomp_taskgroup, in_taskgroup_wait,
			    &asleep));
      *state = (struct gompd_state){ ompt_state_wait_taskgroup,
				     gompd_wait_taskgroup, group, asleep };
      return ompd_rc_ok;
    }

  if (semaphore == FIELD (&copy, gomp_task, detach))
    {
      *state = (struct gompd_state){ ompt_state_wait_taskwait,
				     gompd_wait_event, address, false };
      return gompd_awaits_event (space, &copy, &state->asleep);
    }

  struct gompd_spot region = gompd_region_at (task);
  ompd_addr_t release, loop;
  CHECK_SOUND (gompd_in_team (region));
  CHECK_RET (gompd_member_release (space, gompd_team_of (space, region),
				   gompd_thread_num (task), &release));
  CHECK_SOUND (semaphore == release);
  CHECK_RET (GET_VALUE (space, gompd_team_state_of (space, task),
			gomp_team_state, work_share, &loop));
  *state = (struct gompd_state){ ompt_state_wait_ordered, gompd_wait_ordered,
				 loop, false };
  return ompd_rc_ok;
}

static ompd_rc_t
wait_state (gompd_space_t *space, struct gompd_spot wait,
	    struct gompd_state *state)
{
  const struct gompd_activity *activity = gompd_at (wait);
  struct gompd_spot task = gompd_task_at (wait);
  if (activity->kind == GOMPD_SEMAPHORE)
    return semaphore_state (space, task, activity->object, state);

  *state = waits[activity->kind];
  state->id = activity->object;
  if (state->wait != gompd_wait_barrier)
    return ompd_rc_ok;

  ompd_addr_t team;
  if (gompd_in_team (gompd_region_at (wait)))
    team = gompd_team_of (space, gompd_region_at (wait));
  else
    CHECK_RET (GET_VALUE (space, gompd_team_state_of (space, wait),
			  gomp_team_state, team, &team));
  state->id = team + OFFSET (space, gomp_team, barrier);
  if (gompd_in_team (task) && gompd_at (task)->phase == GOMPD_CLOSING)
    {
      state->state = ompt_state_wait_barrier_implicit_parallel;
      state->wait = gompd_wait_region_end;
    }
  return ompd_rc_ok;
}

ompd_rc_t
gompd_get_state (gompd_space_t *space, struct gompd_thread *thread,
		 struct gompd_state *state)
{
  CHECK_RET (gompd_load_stack (space, thread));
  struct gompd_spot top = gompd_top (thread);
  *state = (struct gompd_state){ .state = ompt_state_work_serial };
  if (gompd_is_idle (thread))
    state->state = ompt_state_idle;
  else if (thread->whereabouts == GOMPD_UNSEEN)
    return ompd_rc_unavailable;
  else if (thread->whereabouts == GOMPD_IN_RUNTIME)
    state->state = ompt_state_overhead;
  if (top.index == GOMPD_INITIAL)
    return ompd_rc_ok;

  const struct gompd_activity *activity = gompd_at (top);
  if (activity->kind >= GOMPD_FIRST_WAIT)
    return wait_state (space, top, state);
  if (activity->kind == GOMPD_PARALLEL && activity->phase == GOMPD_GATHERING)
    {
      *state = waits[GOMPD_POOL];
      state->id = gompd_team_of (space, top);
    }
  else if (activity->phase != GOMPD_RUNNING
	   || thread->whereabouts == GOMPD_IN_RUNTIME)
    state->state = ompt_state_overhead;
  else if (gompd_in_team (gompd_region_at (top)))
    state->state = ompt_state_work_parallel;
  return ompd_rc_ok;
}
