/* A program to be single-stepped: stepped SCENE PACE.  The tool asks at every
   instruction between the two PACE statements.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <assert.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static omp_lock_t lock;

static void
in_team (int threads, void (*body) (truth_t))
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(threads)
  {
    TASK (member, region);
    if (body != NULL)
      body (member);
  }
  REGION_ENDED (region);
}

static void
nest (truth_t)
{
  if (omp_get_thread_num () == 1)
    in_team (2, NULL);
}

/* A new worker, the same team again, a larger team, and a smaller one.  */

static void
regions (void)
{
  in_team (2, NULL);
  in_team (2, NULL);
  in_team (3, NULL);
  in_team (2, nest);
  in_team (1, NULL);
}

static void
make_tasks (truth_t parent)
{
  if (omp_get_thread_num () != 0)
    return;
#pragma omp task
  {
    TASK (deferred, parent);
#pragma omp task if (0)
    {
      TASK (undeferred, deferred);
    }
    HERE ();
  }
  MAY_WAIT (wait_taskwait);
#pragma omp taskwait
  HERE ();
#pragma omp task
  {
    TASK (at_barrier, parent);
  }
  HERE ();
}

static void
tasks (void)
{
  make_tasks (HERE ());
  in_team (2, make_tasks);
}

/* Each thread gives way while it holds the lock.  */

static void
take_lock (truth_t)
{
  MAY_WAIT (wait_lock);
  omp_set_lock (&lock);
  HOLDS (1);
  usleep (1);
  HOLDS (1);
  omp_unset_lock (&lock);
  HOLDS (0);
}

static void
locks (void)
{
  in_team (3, take_lock);
}

static void *
on_new_thread (void *)
{
  HERE ();
  in_team (2, NULL);
  /* Its pool is dismissed as it exits.  */
  MAY_WAIT (wait_barrier_implementation);
  return NULL;
}

static void
threads (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, on_new_thread, NULL);
  pthread_join (thread, NULL);
  truth_wait_for_threads (1);

  in_team (2, NULL);
  MAY_WAIT (wait_barrier_implementation);
  omp_pause_resource_all (omp_pause_soft);
  truth_wait_for_threads (1);
}

static void
forks (void)
{
  in_team (2, NULL);
  if (fork () == 0)
    {
      HERE ();
      PACE (0, NULL);
      exit (0);
    }
  int status;
  wait (&status);
  assert (status == 0);
}

static void
leagues (void)
{
  truth_t region = REGION (ompd_generator_teams);
#pragma omp teams num_teams(2)
  {
    TASK (initial, region);
  }
  REGION_ENDED (region);

  region = REGION (ompd_generator_target);
#pragma omp target
  {
    TASK (initial, region);
  }
  REGION_ENDED (region);
}

int
main (int, char **argv)
{
  static const struct
  {
    const char *name;
    void (*play) (void);
  } scenes[]
      = { { "regions", regions }, { "tasks", tasks }, { "locks", locks },
	  { "threads", threads }, { "forks", forks }, { "leagues", leagues } };
  size_t i = 0;
  while (strcmp (scenes[i].name, argv[1]) != 0)
    i++;

  /* Keep the loading of plugins and of the unwinder out of the steps.  */
  omp_get_num_devices ();
  in_team (2, NULL);
  omp_pause_resource_all (omp_pause_soft);
  truth_wait_for_threads (1);

  omp_init_lock (&lock);
  omp_set_max_active_levels (2);
  PACE (atoi (argv[2]), &lock);
  scenes[i].play ();
  PACE (0, NULL);
  return 0;
}
