/* Explicit tasks of each kind, run from each place that runs tasks.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <omp.h>

static void
undeferred_and_included (truth_t parent)
{
#pragma omp task if (0)
  {
    TASK (undeferred, parent);
#pragma omp task final(1)
    {
      TASK (last, undeferred);
#pragma omp task
      {
	TASK (included, last);
      }
    }
#pragma omp taskwait
    HERE ();
  }
}

static void
at_each_wait (truth_t parent)
{
  truth_t done = 0;
#pragma omp task shared(done)
  {
    TASK (child, parent);
    done = child;
  }
#pragma omp taskwait
  HERE ();

#pragma omp taskgroup
  {
#pragma omp task priority(1)
    { TASK (child, parent);
#pragma omp task
  {
    TASK (grandchild, child);
  }
}
}

#pragma omp task depend(out : done)
{
  TASK (writer, parent);
}
#pragma omp task depend(inout : done) if (0)
{
  TASK (reader, parent);
}
#pragma omp task depend(out : done)
{
  TASK (writer, parent);
}
#pragma omp taskwait depend(in : done)
#pragma omp taskwait
}

static void
loops (truth_t parent, int deferred)
{
#pragma omp taskloop grainsize(1) if (deferred)
  for (int i = 0; i < 2; i++)
    {
      TASK (chunk, parent);
    }
  /* This type takes another way through the runtime.  */
  volatile unsigned long long end = 2;
#pragma omp taskloop grainsize(1) if (deferred)
  for (unsigned long long i = 0; i < end; i++)
    {
      TASK (chunk, parent);
    }
}

static void
detached (truth_t parent, int deferred)
{
  omp_event_handle_t event;
#pragma omp task detach(event) if (deferred)
  {
    TASK (waiting, parent);
    omp_fulfill_event (event);
    HERE ();
  }
#pragma omp taskwait
}

static void
each_kind (truth_t parent)
{
  undeferred_and_included (parent);
  at_each_wait (parent);
  for (int deferred = 0; deferred < 2; deferred++)
    {
      loops (parent, deferred);
      detached (parent, deferred);
    }
}

/* Tasks that use the same memory one after another.  With one thread, each
   is surely complete once the wait is over.  */

static void
in_succession (truth_t parent, int deferred)
{
  for (int i = 0; i < 3; i++)
    {
      truth_t done = 0;
#pragma omp task shared(done) if (deferred)
      {
	TASK (child, parent);
	done = child;
      }
#pragma omp taskwait
      TASK_ENDED (done);
    }
}

/* A queued child and a blocked one outlive their parent, whose memory goes
   to another task.  With one thread they start only at the barrier.  */

static void
orphans (truth_t member)
{
  static int item;
  truth_t done = 0;
#pragma omp task shared(done)
  {
    TASK (parent, member);
    done = parent;
    for (int i = 0; i < 2; i++)
#pragma omp task depend(inout : item)
      {
	TASK (orphan, parent);
	item++;
      }
  }
#pragma omp taskwait
  TASK_ENDED (done);
#pragma omp task shared(done)
  {
    TASK (heir, member);
    done = heir;
#pragma omp task
    {
      TASK (orphan, heir);
    }
  }
#pragma omp barrier
}

/* The parent stays on one thread while its child runs on the other.  */

static void
across_threads (truth_t member)
{
#pragma omp task
  {
    TASK (parent, member);
    int done = 0;
#pragma omp task shared(done)
    {
      TASK (child, parent);
      truth_set (&done);
    }
    truth_wait_for (&done);
  }
}

static void
around_a_region (truth_t parent)
{
#pragma omp task
  {
    TASK (outer, parent);
    truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
    {
      TASK (member, region);
      undeferred_and_included (member);
    }
    REGION_ENDED (region);
  }
#pragma omp taskwait
}

int
main (void)
{
  omp_set_max_active_levels (2);
  truth_t initial = HERE ();
  each_kind (initial);
  in_succession (initial, 0);
  around_a_region (initial);

  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(1)
  {
    TASK (member, region);
    each_kind (member);
    in_succession (member, 0);
    in_succession (member, 1);
    orphans (member);
  }
  REGION_ENDED (region);

  region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
    each_kind (member);
    around_a_region (member);
#pragma omp barrier
#pragma omp master
    across_threads (member);
  }
  REGION_ENDED (region);

  /* This lends serial code a team, which must not show.  */
  int sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
#pragma omp task in_reduction(+ : sum)
  {
    TASK (child, initial);
    sum++;
  }
  each_kind (initial);
  return sum != 1;
}
