/* Programs that hang or stall, each in its own way; ompd-stalls.exp has
   their stories.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "cases.h"
#include <signal.h>
#include <stdio.h>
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

/* A team of one leaves the pool's workers in their old seats.  */

static void
alone_beside_pool (void)
{
  make_pool ();
#pragma omp parallel num_threads(1)
  own_lock ();
}

static void
fork_then_region (void)
{
  make_pool ();
  become_child ();
  make_pool ();
}

static void
fork_then_resize (int size)
{
  make_pool ();
  become_child ();
#pragma omp parallel num_threads(size)
  work = 1;
}

/* The new workers get the memory of the lost ones.  */

static void
fork_then_more (void)
{
  fork_then_resize (4);
}

static void
fork_then_fewer (void)
{
  fork_then_resize (2);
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

static void
tested_nest_lock (void)
{
#pragma omp parallel num_threads(2)
  {
    if (ME == 1)
      omp_test_nest_lock (&nest);
    meet ();
    if (ME == 0)
      omp_set_nest_lock (&nest);
  }
}

static void
fork_then_ended_owner (void)
{
  become_child ();
  ended_owner ();
}

void GOMP_atomic_start (void);

static void
in_critical_and_atomic (void)
{
#pragma omp critical
  {
    GOMP_atomic_start ();
    rest ();
  }
}

/* Thread 1 waits for thread 0 in a nest with two inner loops of COUNT.  With
   an unsigned TYPE, GCC would wait for the iteration before 0.  */
#define DOACROSS(name, type, count)                                       \
  static void name (void)                                                 \
  {                                                                       \
    type outer = work + 3, inner = work + (count);                        \
    _Pragma ("omp parallel for ordered(3) num_threads(2)") for (          \
	type i = 1; i < outer; i++) for (type j = 0; j < inner;           \
					 j++) for (type k = 0; k < inner; \
						   k++)                   \
    {                                                                     \
      _Pragma ("omp ordered depend(sink: i - 1, j, k)") rest ();          \
    }                                                                     \
  }

DOACROSS (unsigned_doacross, unsigned long long, 2)
DOACROSS (wide_doacross, long, 1L << 40)
DOACROSS (wide_unsigned_doacross, unsigned long long, 1L << 40)

/* Threads 0 and 1 take an iteration each, and thread 2 finds none left.  */

static void
slow_iteration (void)
{
#pragma omp parallel num_threads(3)
  {
    await_work (ME);
#pragma omp for ordered(1) schedule(dynamic) nowait
    for (int i = 0; i < 2; i++)
      {
	work++;
#pragma omp ordered depend(sink : i - 1)
	rest ();
      }
  }
}

/* The iterations are 100, 97 and so on down to 1, which makes 34.  */

static void
falling_loop (void)
{
#pragma omp parallel num_threads(2)
#pragma omp for schedule(dynamic, 5)
  for (int i = 100; i > 0; i -= 3)
    rest ();
}

static void
team_of_three (void)
{
#pragma omp parallel num_threads(3)
  rest ();
}

static void
cancelled_region (void)
{
#pragma omp parallel num_threads(2)
  {
    if (ME == 1)
      rest ();
#pragma omp cancel parallel
  }
}

/* A final task's child is final too, and is included in it.  */

static void
final_tasks (void)
{
#pragma omp parallel num_threads(1)
#pragma omp task
#pragma omp task final(1)
#pragma omp task
  rest ();
}

/* The parent has ended, and the thread never comes to the children.  */

static void
queued_orphans (void)
{
#pragma omp parallel num_threads(1)
  {
#pragma omp task if (0)
    {
      for (int i = 1; i <= 4; i++)
#pragma omp task priority(i * 3 % 5)
	work = 1;
#pragma omp task depend(out : first)
      work = 1;
#pragma omp task depend(in : first)
      work = 2;
    }
    rest ();
  }
}

static void
orphaned_event_in_taskgroup (void)
{
#pragma omp parallel num_threads(1)
#pragma omp taskgroup
#pragma omp task
  {
    omp_event_handle_t event __attribute__ ((unused));
#pragma omp task detach(event)
    work = 1;
  }
}

/* A deferred task waits at the end of its taskgroup for a slow child.  */

static void
slow_group_in_task (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
    {
#pragma omp task
#pragma omp taskgroup
      {
#pragma omp task
	{
	  work = 2;
	  rest ();
	}
	work = 1;
	await_work (2);
      }
#pragma omp taskwait
    }
  else
    await_work (1);
}

/* The child that needs the lock is not the one that its parent waits for.  */

static void
other_dependence (void)
{
#pragma omp parallel num_threads(3)
  if (ME == 0)
    {
      take_first ();
#pragma omp task
      {
	work = 1;
	take_first ();
      }
      await_work (1);
#pragma omp task depend(out : second)
      {
	work = 2;
	rest ();
      }
      await_work (2);
#pragma omp taskwait depend(in : second)
    }
  else
    await_work (ME - 1);
}

/* A task that has not begun might yet fulfil the event.  */

static void
event_and_queued_task (void)
{
#pragma omp parallel num_threads(1)
  {
#pragma omp task
    work = 1;
    omp_event_handle_t event __attribute__ ((unused));
#pragma omp task detach(event) if (0)
    work = 2;
  }
}

static void
target_on_host (void)
{
#pragma omp target
  rest ();
}

static void
two_nest_locks (void)
{
  omp_nest_lock_t other;
  omp_init_nest_lock (&other);
#pragma omp parallel num_threads(2)
  {
    omp_set_nest_lock (ME ? &other : &nest);
    meet ();
    omp_set_nest_lock (ME ? &nest : &other);
  }
}

static void
count_to_two (void)
{
  __atomic_add_fetch (&work, 1, __ATOMIC_SEQ_CST);
  await_work (2);
}

static void
two_criticals (void)
{
#pragma omp parallel num_threads(3)
  if (ME == 0)
#pragma omp critical(named)
    {
      count_to_two ();
#pragma omp critical
      work++;
    }
  else if (ME == 1)
#pragma omp critical
    {
      count_to_two ();
#pragma omp critical(named)
      work++;
    }
}

static void
atomic_in_atomic (void)
{
  static long double wide;
#pragma omp parallel num_threads(2)
  if (ME == 0)
    {
      GOMP_atomic_start ();
#pragma omp atomic
      wide++;
    }
}

/* Thread 1 keeps the lock while it waits for the value of thread 0.  */

static void
lock_in_copyprivate (void)
{
#pragma omp parallel num_threads(2)
  {
    int value = 0;
    if (ME == 1)
      take_first ();
    meet ();
    await_work (ME);
#pragma omp single copyprivate(value)
    {
      value = work = 1;
      take_first ();
    }
    work = value;
  }
}

/* Thread 0 takes one task of the two, and thread 1 the other.  */

static void
lock_in_taskloop (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
    {
      take_first ();
#pragma omp taskloop num_tasks(2)
      for (int i = 0; i < 2; i++)
	{
	  count_to_two ();
	  if (ME == 1)
	    take_first ();
	}
    }
}

static void
lock_in_ordered (void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
  for (int i = 0; i < 2; i++)
    {
      if (i == 1)
	take_first ();
      count_to_two ();
#pragma omp ordered
      take_first ();
    }
}

static void
skipped_sections (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
    {
#pragma omp sections
      {
	work = 1;
#pragma omp section
	work = 2;
      }
      work = 3;
    }
}

static void
meet_in_worker (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
    meet ();
}

static void
uneven_inner_barriers (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 1)
    meet_in_worker ();
}

/* The pool and its last team have been of another size.  */

static void
uneven_after_shrinking (void)
{
  make_pool ();
  meet_in_worker ();
}

/* Each task runs the next at the end of a taskgroup of its own.  */

static void
open_groups (int depth)
{
  if (depth == 0)
    rest ();
#pragma omp taskgroup
#pragma omp task
  open_groups (depth - 1);
  work++;
}

static void
groups_in_groups (void)
{
#pragma omp parallel num_threads(1)
  open_groups (3);
}

/* A wait can be over before its thread wakes.  To keep it so, the thread
   calls offer_to_freeze as it goes to sleep, and another calls freeze.  */

static volatile pid_t sleeper;

static void
stay_frozen (int)
{
  sleeper = 0;
  rest ();
}

static void
offer_to_freeze (void)
{
  signal (SIGUSR1, stay_frozen);
  sleeper = gettid ();
}

static void
freeze (void)
{
  for (char state = 0; state != 'S'; usleep (100))
    {
      char path[64];
      sprintf (path, "/proc/self/task/%d/stat", (int) sleeper);
      FILE *file = fopen (path, "r");
      if (file != NULL && fscanf (file, "%*[^)]) %c", &state) != 1)
	state = 0;
      if (file != NULL)
	fclose (file);
    }
  tgkill (getpid (), sleeper, SIGUSR1);
  while (sleeper != 0)
    usleep (100);
}

/* With OMP_CANCELLATION, thread 0 cancels the barrier instead of meeting it.
 */

static void
frozen_at_barrier (void)
{
#pragma omp parallel num_threads(2)
  {
    if (ME == 0)
      {
	freeze ();
#pragma omp cancel parallel
      }
    else
      offer_to_freeze ();
#pragma omp barrier
    work = 1;
  }
}

static void
frozen_at_end (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
    freeze ();
  else
    offer_to_freeze ();
  rest ();
}

static omp_event_handle_t awaited;

static void
freeze_and_fulfill (void)
{
  freeze ();
  omp_fulfill_event (awaited);
}

static void
frozen_at_event (void)
{
  pthread_t thread;
  in_thread (freeze_and_fulfill, &thread);
  omp_event_handle_t event = 0;
#pragma omp task detach(event)
  {
    awaited = event;
    offer_to_freeze ();
  }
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
    CASE (alone_beside_pool),
    CASE (fork_then_region),
    CASE (fork_then_pause),
    CASE (fork_in_worker),
    CASE (fork_with_lock_held),
    CASE (fork_then_more),
    CASE (fork_then_fewer),
    CASE (fork_then_rest),
    CASE (fork_after_pause),
    CASE (slow_owner),
    CASE (slow_inner_thread),
    CASE (inner_team_of_one),
    CASE (cancelled_around_barrier),
    CASE (tested_nest_lock),
    CASE (fork_then_ended_owner),
    CASE (in_critical_and_atomic),
    CASE (unsigned_doacross),
    CASE (wide_doacross),
    CASE (wide_unsigned_doacross),
    CASE (slow_iteration),
    CASE (falling_loop),
    CASE (team_of_three),
    CASE (cancelled_region),
    CASE (final_tasks),
    CASE (queued_orphans),
    CASE (orphaned_event_in_taskgroup),
    CASE (slow_group_in_task),
    CASE (other_dependence),
    CASE (event_and_queued_task),
    CASE (target_on_host),
    CASE (two_nest_locks),
    CASE (two_criticals),
    CASE (atomic_in_atomic),
    CASE (lock_in_copyprivate),
    CASE (lock_in_taskloop),
    CASE (lock_in_ordered),
    CASE (skipped_sections),
    CASE (uneven_inner_barriers),
    CASE (uneven_after_shrinking),
    CASE (groups_in_groups),
    CASE (frozen_at_barrier),
    CASE (frozen_at_end),
    CASE (frozen_at_event),
  };
  return run_case (cases, sizeof cases / sizeof *cases, argv[1]);
}
