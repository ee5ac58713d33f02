/* Healthy programs in which nearly every thread sleeps at nearly every moment.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "cases.h"
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#define ROUNDS 100

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all;
static sem_t posts[2];

static void
conditions (void)
{
  static int turn;
#pragma omp parallel num_threads(3)
  for (int i = 0; i < ROUNDS; i++)
    {
      pthread_mutex_lock (&mutex);
      while (turn % 3 != ME)
	pthread_cond_wait (&changed, &mutex);
      turn = (turn + 1) % 3;
      pthread_cond_broadcast (&changed);
      pthread_mutex_unlock (&mutex);
    }
}

static void
mixed (void)
{
  static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
#pragma omp parallel num_threads(3)
  {
    (ME ? pthread_rwlock_rdlock : pthread_rwlock_wrlock) (&rwlock);
#pragma omp critical
    {
      pthread_mutex_lock (&mutex);
      work++;
      pthread_mutex_unlock (&mutex);
    }
    pthread_rwlock_unlock (&rwlock);
    pthread_barrier_wait (&all);
#pragma omp barrier
  }
}

/* The others are at a barrier, where they find the task that wakes it.  */

static void
posting_tasks (void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < ROUNDS; i++)
    {
#pragma omp task depend(out : work)
      work++;
#pragma omp task depend(in : work)
      sem_post (&posts[0]);
      sem_wait (&posts[0]);
    }
}

/* An idle worker is woken for the region in which it posts.  */

static void
new_regions (void)
{
#pragma omp parallel num_threads(2)
  if (ME == 0)
    sem_wait (&posts[0]);
  else
    sem_post (&posts[0]);
}

static void *
have_a_pool (void *unused)
{
  new_regions ();
  omp_pause_resource_all (omp_pause_soft);
  return unused;
}

static void
joins (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, have_a_pool, NULL);
  pthread_join (thread, NULL);
}

static void
timeouts (void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    struct timespec soon;
    clock_gettime (CLOCK_REALTIME, &soon);
    soon.tv_nsec = soon.tv_nsec / 1000000 * 1000000 + 999999;
    sem_timedwait (&posts[0], &soon);
  }
}

static void
post (int)
{
  sem_post (&posts[0]);
}

static void
alarms (void)
{
  signal (SIGALRM, post);
  setitimer (ITIMER_REAL, &(struct itimerval){ { 0, 0 }, { 0, 500 } }, NULL);
#pragma omp parallel num_threads(2)
#pragma omp single
  while (sem_wait (&posts[0]) != 0)
    continue;
}

static void
shared (void)
{
  sem_t *pair = mmap (NULL, sizeof posts, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  sem_init (&pair[0], 1, 0);
  sem_init (&pair[1], 1, 0);
  if (fork () == 0)
    for (alarm (900); sem_wait (&pair[0]) == 0; sem_post (&pair[1]))
      usleep (300);
  for (;;)
#pragma omp parallel num_threads(2)
#pragma omp single
    {
      sem_post (&pair[0]);
      sem_wait (&pair[1]);
    }
}

int
main (int, char **argv)
{
  static const struct named_case cases[]
      = { CASE (conditions),  CASE (mixed), CASE (posting_tasks),
	  CASE (new_regions), CASE (joins), CASE (timeouts),
	  CASE (alarms),      CASE (shared) };
  pthread_barrier_init (&all, NULL, 3);
  sem_init (&posts[0], 0, 0);
  return run_case (cases, sizeof cases / sizeof *cases, argv[1]);
}
