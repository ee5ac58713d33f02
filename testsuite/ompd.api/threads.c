/* Threads that the program makes, and workers that come and go.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <assert.h>
#include <omp.h>
#include <pthread.h>

static void *
run_team (void *)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
  }
  REGION_ENDED (region);
  return NULL;
}

static void *
stay_foreign (void *)
{
  FOREIGN ();
  return NULL;
}

static void *
run_task (void *)
{
  truth_t initial = HERE ();
#pragma omp task
  {
    TASK (child, initial);
  }
  pthread_exit (NULL);
}

static void *
set_icv (void *)
{
  HERE ();
  omp_set_num_threads (5);
  run_team (NULL);
  return NULL;
}

static void
run_threads (void *(*body) (void *), int count)
{
  pthread_t threads[count];
  for (int i = 0; i < count; i++)
    pthread_create (&threads[i], NULL, body, NULL);
  for (int i = 0; i < count; i++)
    pthread_join (threads[i], NULL);
  truth_wait_for_threads (1);
  HERE ();
}

int
main (void)
{
  HERE ();
  /* glibc gives each the stack and the pthread_t of the one before.  */
  run_threads (run_team, 1);
  run_threads (stay_foreign, 1);
  run_threads (run_task, 1);
  run_threads (set_icv, 1);
  run_threads (run_team, 3);

  const omp_pause_resource_t kinds[] = { omp_pause_soft, omp_pause_hard };
  for (int i = 0; i < 2; i++)
    {
      run_team (NULL);
      int failed = omp_pause_resource (kinds[i], omp_get_initial_device ());
      assert (!failed);
      truth_wait_for_threads (1);
      HERE ();
    }
  run_team (NULL);
  return 0;
}
