/* Forked children, which go on with the tasks of the thread that forked.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void
run_team (int threads)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(threads)
  {
    TASK (member, region);
  }
  REGION_ENDED (region);
}

/* The thread gets the stack of a worker that stayed in the parent.  */

static void *
on_new_thread (void *)
{
  FOREIGN ();
  run_team (2);
  return NULL;
}

/* The child runs a team of THREADS.  libgomp hangs if that is more than one
   and the parent has a pool.  */

static void
fork_and_wait (int threads)
{
  if (fork () == 0)
    {
      truth_t initial = HERE ();
#pragma omp task
      {
	TASK (child, initial);
      }
      run_team (threads);
      pthread_t thread;
      pthread_create (&thread, NULL, on_new_thread, NULL);
      pthread_join (thread, NULL);
      truth_wait_for_threads (threads);
      HERE ();
      exit (0);
    }
  int status;
  wait (&status);
  assert (status == 0);
  HERE ();
}

static void *
fork_from_thread (void *)
{
  run_team (1);
  fork_and_wait (1);
  return NULL;
}

int
main (void)
{
  HERE ();
  fork_and_wait (2);
  run_team (3);
  fork_and_wait (1);

  pthread_t thread;
  pthread_create (&thread, NULL, fork_from_thread, NULL);
  pthread_join (thread, NULL);
  run_team (3);
  return 0;
}
