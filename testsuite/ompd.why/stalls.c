/* Programs that hang or stall, each in its own way; stalls.exp has their
   stories.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "cases.h"
#include <signal.h>
#include <sys/prctl.h>

static void
rest (void)
{
  for (;;)
    pause ();
}

static void
await_work (int amount)
{
  while (work < amount)
    usleep (100);
}

static void
meet (void)
{
#pragma omp barrier
}

static void *
call (void *run)
{
  ((void (*) (void)) run) ();
  return NULL;
}

static void
in_thread (void (*run) (void), pthread_t *thread)
{
  pthread_create (thread, NULL, call, run);
}

/* Return in the child alone, once it is announced.  */

static void
become_child (void)
{
  if (fork () != 0)
    rest ();
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  announce ();
}

static void
two_locks (void)
{
#pragma omp parallel num_threads(4)
  {
    if (ME < 2)
      omp_set_lock (ME ? &second : &first);
    meet ();
    if (ME < 3)
      omp_set_lock (ME ? &first : &second);
  }
}

static void
own_lock (void)
{
  omp_test_lock (&first);
  omp_set_lock (&first);
}

/* A nest lock belongs to a task, not to its thread.  */

static void
parents_nest_lock (void)
{
  omp_set_nest_lock (&nest);
#pragma omp task
  omp_set_nest_lock (&nest);
}

/* Thread 0 starts a child on thread 1, and waits for it as WAIT says.  */
#define LOCK_THROUGH(name, before, wait)                 \
  static void name (void)                                \
  {                                                      \
    _Pragma ("omp parallel num_threads(2)") if (ME == 0) \
    {                                                    \
      omp_set_lock (&first);                             \
      before                                             \
      {                                                  \
	_Pragma ("omp task depend(out: second)")         \
	{                                                \
	  work = 1;                                      \
	  omp_set_lock (&first);                         \
	}                                                \
	await_work (1);                                  \
	wait                                             \
      }                                                  \
    }                                                    \
  }

LOCK_THROUGH (through_taskwait, , _Pragma ("omp taskwait"))
LOCK_THROUGH (through_taskgroup, _Pragma ("omp taskgroup"), )
LOCK_THROUGH (through_dependence, ,
	      _Pragma ("omp taskwait depend(in: second)"))

static void
cross (omp_lock_t *held, omp_lock_t *wanted)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
    {
      omp_set_lock (held);
      __atomic_add_fetch (&work, 1, __ATOMIC_SEQ_CST);
      await_work (2);
      omp_set_lock (wanted);
    }
}

static void
other_team (void)
{
  cross (&second, &first);
}

static void
across_teams (void)
{
  pthread_t thread;
  in_thread (other_team, &thread);
  cross (&first, &second);
}

static void
barrier_in_critical (void)
{
#pragma omp parallel num_threads(3)
  {
    await_work (ME != 1);
#pragma omp critical
    {
      work = 1;
      meet ();
    }
  }
}

static void
lock_over_inner_team (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
    {
      omp_set_lock (&first);
#pragma omp parallel num_threads(2)
      if (ME == 1)
	omp_set_lock (&first);
    }
}

static void
take_first (void)
{
  omp_set_lock (&first);
}

static void
idle_owner (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
    take_first ();
  take_first ();
}

static void
ended_owner (void)
{
  pthread_t thread;
  in_thread (take_first, &thread);
  pthread_join (thread, NULL);
  take_first ();
}

static void
uninitialised_lock (void)
{
  memset (&first, 0x5a, sizeof first);
  take_first ();
}

static void
uneven_barriers (void)
{
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < 4; i++)
    meet ();
}

static void
barrier_in_task (void)
{
#pragma omp parallel num_threads(1)
#pragma omp task
  meet ();
}

static void
ended_member (void)
{
#pragma omp parallel num_threads(3)
  if (ME == 2)
    pthread_exit (NULL);
}

static void
lost_event (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
    {
      omp_event_handle_t event __attribute__ ((unused));
#pragma omp task detach(event) depend(out : first)
      work = 1;
#pragma omp task depend(in : first)
      work = 2;
#pragma omp taskwait
    }
}

static void
event_and_foreign_thread (void)
{
  pthread_t thread;
  in_thread (rest, &thread);
  lost_event ();
}

static void
orphaned_event (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
#pragma omp task
    {
      omp_event_handle_t event __attribute__ ((unused));
#pragma omp task detach(event)
      work = 1;
    }
}

static void
undeferred_event (void)
{
  omp_event_handle_t event __attribute__ ((unused));
#pragma omp task detach(event)
  work = 1;
}

static void
ordered_loop (void)
{
#pragma omp for ordered schedule(static, 1)
  for (int i = 0; i < 9; i++)
#pragma omp ordered
    work++;
}

static void
skipped_ordered_loop (void)
{
#pragma omp parallel num_threads(3)
  if (ME != 1)
    ordered_loop ();
  else
    meet ();
}

/* Thread 0 takes iteration 0 and never posts it; thread 1 waits for that.  */
#define UNPOSTED(name, kind)                        \
  static void name (void)                           \
  {                                                 \
    _Pragma ("omp parallel num_threads(2)")         \
    {                                               \
      await_work (ME);                              \
      _Pragma (#kind) for (int i = 0; i < 2; i++)   \
      {                                             \
	work++;                                     \
	await_work (2);                             \
	_Pragma ("omp ordered depend(sink: i - 1)") \
      }                                             \
    }                                               \
  }

UNPOSTED (unposted_static, omp for ordered (1) schedule (static))
UNPOSTED (unposted_dynamic, omp for ordered (1) schedule (dynamic))

static void
make_pool (void)
{
#pragma omp parallel num_threads(3)
  work = 1;
}

static void
fork_then_region (void)
{
  make_pool ();
  become_child ();
  make_pool ();
}

static void
fork_then_rest (void)
{
  make_pool ();
  become_child ();
  rest ();
}

static void
fork_after_pause (void)
{
  make_pool ();
  omp_pause_resource_all (omp_pause_soft);
  become_child ();
  make_pool ();
  rest ();
}

static void
fork_then_pause (void)
{
  make_pool ();
  become_child ();
  omp_pause_resource_all (omp_pause_soft);
}

static void
fork_in_worker (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
    become_child ();
  else
    rest ();
}

static void
hold_first (void)
{
  take_first ();
  work = 1;
  rest ();
}

static void
fork_with_lock_held (void)
{
  pthread_t thread;
  in_thread (hold_first, &thread);
  await_work (1);
  become_child ();
  take_first ();
}

static void
slow_owner (void)
{
#pragma omp parallel num_threads(3)
  {
    if (ME == 2)
      take_first ();
    meet ();
    if (ME == 2)
      rest ();
    if (ME == 1)
      take_first ();
  }
}

static void
slow_inner_thread (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
#pragma omp parallel num_threads(2)
    if (ME == 1)
      rest ();
}

/* With OMP_CANCELLATION, thread 2 could still release thread 1.  */

static void
mismatch_and_slow_thread (void)
{
#pragma omp parallel num_threads(3)
  {
    if (ME == 2)
      {
	rest ();
#pragma omp cancel parallel
      }
    if (ME == 1)
      {
#pragma omp barrier
      }
  }
}

/* The compiler cannot make a barrier in another function cancellable.  */

static void
cancelled_around_barrier (void)
{
#pragma omp parallel num_threads(2)
  {
    if (ME == 0)
      {
#pragma omp cancel parallel
      }
    meet ();
  }
}

static void
inner_team_of_one (void)
{
  omp_set_max_active_levels (1);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
  rest ();
}

static pthread_key_t key;

static void
hold_at_exit (void *)
{
  hold_first ();
}

/* A worker that holds a lock as it ends is not idle.  */

static void
lock_in_destructor (void)
{
  pthread_key_create (&key, hold_at_exit);
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads(2)
  if (ME == 1)
    pthread_setspecific (key, &key);
  await_work (1);
  take_first ();
}

int
main (int, char **argv)
{
  static const struct named_case cases[] = {
    CASE (two_locks),
    CASE (own_lock),
    CASE (parents_nest_lock),
    CASE (through_taskwait),
    CASE (through_taskgroup),
    CASE (through_dependence),
    CASE (across_teams),
    CASE (barrier_in_critical),
    CASE (lock_over_inner_team),
    CASE (idle_owner),
    CASE (ended_owner),
    CASE (uninitialised_lock),
    CASE (lock_in_destructor),
    CASE (uneven_barriers),
    CASE (barrier_in_task),
    CASE (ended_member),
    CASE (mismatch_and_slow_thread),
    CASE (lost_event),
    CASE (event_and_foreign_thread),
    CASE (orphaned_event),
    CASE (undeferred_event),
    CASE (skipped_ordered_loop),
    CASE (unposted_static),
    CASE (unposted_dynamic),
    CASE (fork_then_region),
    CASE (fork_then_pause),
    CASE (fork_in_worker),
    CASE (fork_with_lock_held),
    CASE (fork_then_rest),
    CASE (fork_after_pause),
    CASE (slow_owner),
    CASE (slow_inner_thread),
    CASE (inner_team_of_one),
    CASE (cancelled_around_barrier),
  };
  return run_case (cases, sizeof cases / sizeof *cases, argv[1]);
}
