/* A busy program whose threads keep saying what omp_get_* tells them.  It
   needs nothing newer than GCC 7's libgomp has.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "testimony.h"
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

volatile struct testimony testimonies[MAX_WITNESSES];
static char is_taken[MAX_WITNESSES];
static __thread int depth;

static int
schedule (void)
{
  omp_sched_t kind;
  int chunk;
  omp_get_schedule (&kind, &chunk);
  return kind;
}

struct oath
{
  int is_explicit;
  void *code;
};

static void
swear (void *data)
{
  const struct oath *oath = data;
  int slot = 0;
  while (__atomic_test_and_set (&is_taken[slot], __ATOMIC_ACQUIRE))
    slot = (slot + 1) % MAX_WITNESSES;
  volatile struct testimony *own = &testimonies[slot];
#define SWEAR(name, icv, call) own->name = call;
  FOREACH_SWORN_ICV (SWEAR)
  own->outer_num = omp_get_ancestor_thread_num (omp_get_level () - 1);
  own->pthread = pthread_self ();
  own->depth = depth;
  own->is_explicit = oath->is_explicit;
  own->code = own->level ? (uintptr_t) oath->code : 0;
  own->local = (uintptr_t) oath;
  own->lwp = gettid ();
  for (volatile int i = 0; i < 100000; i++)
    ;
  own->lwp = 0;
  __atomic_clear (&is_taken[slot], __ATOMIC_RELEASE);
}

/* The runtime calls back through this, as it does into a device's plugin.  */
void GOMP_teams_reg (void (*) (void *), void *, unsigned, unsigned, unsigned)
    __attribute__ ((weak));

static void __attribute__ ((noinline)) testify (int is_explicit)
{
  static __thread unsigned count;
  struct oath oath = { is_explicit, __builtin_return_address (0) };
  if (GOMP_teams_reg != NULL && count++ % 3 == 0)
    GOMP_teams_reg (swear, &oath, 1, 0, 0);
  else
    swear (&oath);
}

/* A task stays on the stack while its thread runs others in its WORK.  */
#define TASK(work) (depth++, testify (1), work, testify (1), depth--)

static void
spawn (int levels)
{
  static __thread int item __attribute__ ((unused));
  if (levels == 0)
    return;
  omp_set_num_threads (levels + 1);
  omp_set_schedule (1 + levels % 3, levels);
#pragma omp task depend(out : item)
  TASK (spawn (levels - 1));
#pragma omp task depend(in : item) if (0) final(levels == 2)
  TASK (spawn (levels - 1));
#pragma omp taskgroup
  {
#pragma omp task
#pragma omp task
    testify (-1);
  }
#pragma omp task priority(levels)
  TASK (omp_set_dynamic (1));
#pragma omp taskwait
}

/* A worker's implicit task outlasts its body, so it is counted for good.  */
#define ENTER_TEAM() (depth = omp_get_thread_num () ? 1 : outer + 1)

static void
nest (int size)
{
  int outer = depth;
#pragma omp parallel num_threads(size)
  {
    ENTER_TEAM ();
    testify (0);
#pragma omp single
    spawn (1);
#pragma omp task
    TASK ((void) 0);
  }
  depth = outer;
}

int
main (void)
{
  omp_set_nested (1);
  omp_set_max_active_levels (3);
  for (int round = 0;; round++)
    {
      int outer = depth = 1;
#pragma omp parallel num_threads(1 + round % 3)
      {
	ENTER_TEAM ();
	testify (0);
#pragma omp single
	spawn (2);
	nest (1 + omp_get_thread_num ());
#pragma omp for schedule(dynamic)
	for (int i = 0; i < 4; i++)
	  testify (0);
      }
      depth = outer;
      testify (0);
    }
}
