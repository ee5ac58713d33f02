/* Programs that wait all the time, in every way, and are never stuck.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "cases.h"

#define THREADS 4

static void
locks (void)
{
#pragma omp parallel num_threads(THREADS)
  for (int i = 0; i < 20; i++)
    {
      static long double wide;
      omp_set_lock (&first);
      omp_set_lock (&second);
      omp_unset_lock (&first);
      omp_set_nest_lock (&nest);
      omp_set_nest_lock (&nest);
      omp_unset_nest_lock (&nest);
      omp_unset_lock (&second);
      omp_unset_nest_lock (&nest);
#pragma omp critical
#pragma omp critical(inner)
#pragma omp atomic
      wide++;
    }
}

static void
barriers (void)
{
  for (int size = 1; size <= THREADS; size++)
    for (int again = 0; again < 3; again++)
#pragma omp parallel num_threads(size)
      {
	int shared;
#pragma omp barrier
#pragma omp single copyprivate(shared)
	shared = ME;
#pragma omp for schedule(dynamic) nowait
	for (int i = 0; i < 5; i++)
	  work = shared;
#pragma omp for schedule(guided)
	for (int i = 0; i < 5; i++)
	  work = i;
      }
}

static void
descend (int depth)
{
  int item = 0;
  for (int i = 0; i < 2 && depth > 0; i++)
#pragma omp task depend(inout : item) priority(depth) if (depth != 2)
    descend (depth - 1);
  if (depth % 2)
    {
#pragma omp taskwait depend(in : item)
    }
  work = item;
}

static void
tasks (void)
{
#pragma omp parallel num_threads(THREADS)
  {
#pragma omp taskgroup
    descend (4);
#pragma omp taskloop num_tasks(3) nogroup
    for (int i = 0; i < 3; i++)
      work = i;
#pragma omp taskwait
  }
}

static void
events (void)
{
  static omp_event_handle_t passed;
#pragma omp parallel num_threads(THREADS)
  if (ME == 0)
    for (int i = 0; i < 8; i++)
      {
	omp_event_handle_t event;
#pragma omp task detach(event) if (i % 2)
	__atomic_store_n (&passed, event, __ATOMIC_RELEASE);
#pragma omp taskwait
      }
  else if (ME == 1)
    for (int i = 0; i < 8; i++)
      {
	omp_event_handle_t event;
	while (!(event = __atomic_exchange_n (&passed, 0, __ATOMIC_ACQUIRE)))
	  sched_yield ();
	omp_fulfill_event (event);
      }
}

static void
ordered (void)
{
#pragma omp parallel num_threads(THREADS)
  for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_guided; kind++)
    {
      omp_set_schedule (kind, 1);
#pragma omp for ordered schedule(runtime) nowait
      for (int i = 0; i < 10; i++)
#pragma omp ordered
	work = i;
    }
}

static void
doacross (void)
{
#pragma omp parallel num_threads(2)
  for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_guided; kind++)
    {
      omp_set_schedule (kind, 1);
#pragma omp for ordered(1) schedule(runtime)
      for (int i = 0; i < 10; i++)
	{
#pragma omp ordered depend(sink : i - 1)
	  work = i;
#pragma omp ordered depend(source)
	}
    }
}

static void
cancelled (void)
{
#pragma omp parallel num_threads(THREADS)
  {
    if (ME == 1)
      {
	sched_yield ();
#pragma omp cancel parallel
      }
    if (ME != 2)
      {
#pragma omp barrier
      }
  }
}

static void
nested_teams (void)
{
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
  {
#pragma omp target
#pragma omp parallel num_threads(2)
#pragma omp critical
    __asm__ volatile("");
#pragma omp barrier
  }
}

/* After a deferred target task in serial code, GCC 12's own libgomp frees each
   team under its waking workers, and can really hang.  */

static void
nested (void)
{
  nested_teams ();
#pragma omp target nowait
  __asm__ volatile("");
#pragma omp taskwait
}

/* New workers get the memory of those that a smaller team has dismissed.  */

static void
resizes (void)
{
  static const int sizes[] = { 5, 2, 1, 4, 1, 3, 6, 2 };
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
#pragma omp parallel num_threads(sizes[i])
#pragma omp parallel num_threads(ME == 0 ? 2 : 1)
#pragma omp critical
    sched_yield ();
}

static void *
use_locks (void *)
{
  locks ();
  return NULL;
}

/* Threads come and go, each with a pool of its own.  */

static void
pools (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, use_locks, NULL);
  locks ();
  omp_pause_resource_all (omp_pause_soft);
  pthread_join (thread, NULL);
}

int
main (int, char **argv)
{
  static const struct named_case cases[]
      = { CASE (locks),	  CASE (barriers), CASE (tasks),       CASE (events),
	  CASE (ordered), CASE (doacross), CASE (cancelled),   CASE (nested),
	  CASE (pools),	  CASE (resizes),  CASE (nested_teams) };
  return run_case (cases, sizeof cases / sizeof *cases, argv[1]);
}
