/* Each wait state.  Thread 1 watches thread 0 wait, and then lets it go.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <assert.h>
#include <omp.h>

extern void *critical_red __asm__(".gomp_critical_user_red");
extern void *critical_blue __asm__(".gomp_critical_user_blue");
void GOMP_atomic_start (void);
void GOMP_atomic_end (void);

static truth_t region;

#define WATCHING (omp_get_thread_num () == 1)
#define WATCH(state, object) (WATCHING ? AWAIT (region, 0, state, object) : 0)

static void
barriers (void)
{
  WATCH (wait_barrier_explicit, NULL);
#pragma omp barrier

  /* The runtime hands out ordered loops, even static ones.  */
#pragma omp for ordered schedule(static, 1)
  for (int i = 0; i < 2; i++)
    WATCH (wait_barrier_implicit_workshare, NULL);

  static int taken;
  if (!WATCHING)
    truth_wait_for (&taken);
#pragma omp sections
  {
    truth_set (&taken);
    WATCH (wait_barrier_implicit_workshare, NULL);
  }

  static int chosen;
  int value;
  if (!WATCHING)
    truth_wait_for (&chosen);
#pragma omp single copyprivate(value)
  {
    truth_set (&chosen);
    WATCH (wait_barrier_implementation, NULL);
    value = 1;
  }
  assert (value == 1);
}

/* Thread 1 runs a task of MEMBER's from a barrier, while thread 0 waits for
   it in the way that KIND selects.  */

static void
task_wait (truth_t member, int kind)
{
  if (!WATCHING)
#pragma omp taskgroup
    {
      int begun = 0;
#pragma omp task shared(begun) depend(out : begun)
      {
	TASK (child, member);
	truth_set (&begun);
	if (kind == 0)
	  WATCH (wait_taskgroup, NULL);
	else
	  WATCH (wait_taskwait, NULL);
      }
      truth_wait_for (&begun);
      if (kind == 1)
	{
#pragma omp taskwait
	}
      else if (kind == 2)
	{
#pragma omp taskwait depend(in : begun)
	}
    }
#pragma omp barrier
}

/* Thread 1 goes first into what ENTER starts, and leaves it with LEAVE once
   thread 0 waits there.  ID gets the wait id.  */
#define CONTEND(id, state, object, enter, leave) \
  {                                              \
    static int held;                             \
    if (!WATCHING)                               \
      truth_wait_for (&held);                    \
    enter                                        \
    {                                            \
      truth_set (&held);                         \
      id = WATCH (state, object);                \
    }                                            \
    leave;                                       \
    _Pragma ("omp barrier")                      \
  }

static void
mutexes (omp_lock_t *lock, omp_nest_lock_t *nest_lock)
{
  uint64_t ids[6];
  CONTEND (ids[0], wait_lock, lock, omp_set_lock (lock);
	   , omp_unset_lock (lock));
  CONTEND (ids[1], wait_lock, nest_lock, omp_set_nest_lock (nest_lock);
	   , omp_unset_nest_lock (nest_lock));
  CONTEND (ids[2], wait_critical, NULL, _Pragma ("omp critical"), );
  CONTEND (ids[3], wait_critical, &critical_red,
	   _Pragma ("omp critical (red)"), );
  CONTEND (ids[4], wait_critical, &critical_blue,
	   _Pragma ("omp critical (blue)"), );
  CONTEND (ids[5], wait_atomic, NULL, GOMP_atomic_start ();
	   , GOMP_atomic_end ());
  for (int i = 0; WATCHING && i < 6; i++)
    for (int j = 0; j < i; j++)
      assert (ids[i] != ids[j]);
}

/* Iteration 2 is thread 0's, and waits for iteration 1.  */

static void
ordering (void)
{
#pragma omp for ordered schedule(static, 1)
  for (int i = 0; i < 3; i++)
#pragma omp ordered
    WATCH (wait_ordered, NULL);

#pragma omp for ordered(1) schedule(static, 1)
  for (int i = 0; i < 3; i++)
    {
#pragma omp ordered depend(sink : i - 1)
      WATCH (wait_ordered, NULL);
#pragma omp ordered depend(source)
    }
}

int
main (void)
{
  omp_lock_t lock;
  omp_nest_lock_t nest_lock;
  omp_init_lock (&lock);
  omp_init_nest_lock (&nest_lock);

  region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
    barriers ();
    for (int kind = 0; kind < 3; kind++)
      task_wait (member, kind);
    mutexes (&lock, &nest_lock);
    ordering ();
    WATCH (wait_barrier_implicit_parallel, NULL);
  }
  REGION_ENDED (region);
  AWAIT (region, 1, idle, NULL);

  /* The next region is started from a team that serial code has borrowed.  */
  int sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
  sum++;

  region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
    if (!WATCHING)
      AWAIT (region, 1, wait_barrier_implicit_parallel, NULL);
  }
  REGION_ENDED (region);
  return 0;
}
