/* Programs in which a thread is stuck by OpenMP's rules.  Some end well.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "cases.h"
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Long enough for a look, and for more than one period of grace after it.  */
#define SECONDS 8

static omp_lock_t lock, other_lock;

static void *
park (void *which)
{
  omp_set_lock (which);
  omp_set_lock (which);
  return NULL;
}

static void
park_helper (void)
{
  pthread_t helper;
  pthread_create (&helper, NULL, park, &other_lock);
}

static void
release (int number __attribute__ ((unused)))
{
  omp_unset_lock (&lock);
}

static void
alarm_releases (void)
{
  signal (SIGALRM, release);
  alarm (SECONDS);
  park (&lock);
  sleep (3);
}

static void
timer_releases (void)
{
  timer_t timer;
  struct sigevent event
      = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN + 3 };
  signal (event.sigev_signo, release);
  timer_create (CLOCK_MONOTONIC, &event, &timer);
  timer_settime (timer, 0, &(struct itimerspec){ .it_value = { SECONDS, 0 } },
		 NULL);
  park (&lock);
}

static void
main_polls (void)
{
  park_helper ();
  for (int i = 0; i < SECONDS * 4; i++)
    usleep (250000);
}

static void
teammate_computes (void)
{
  omp_set_lock (&lock);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    omp_set_lock (&lock);
  else
    {
      for (double start = omp_get_wtime ();
	   omp_get_wtime () - start < SECONDS;)
	continue;
      omp_unset_lock (&lock);
    }
}

/* At every peek the main thread waits for a lock that it holds.  */

static void
many_handovers (void)
{
  omp_set_lock (&lock);
#pragma omp parallel num_threads(2)
  for (int round = 0; round < SECONDS * 2 / 3; round++)
    if (omp_get_thread_num () == 0)
      omp_set_lock (&lock);
    else
      {
	usleep (1500000);
	omp_unset_lock (&lock);
      }
}

static void
parent_gives_up (void)
{
  pid_t child = fork ();
  if (child == 0)
    park (&lock);
  sleep (SECONDS);
  kill (child, SIGKILL);
  waitpid (child, NULL, 0);
}

static void *
beat (void *unused)
{
  for (;;)
    usleep (20000);
  return unused;
}

static void
heartbeat_thread (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, beat, NULL);
  park (&lock);
}

static void
ignore (int number __attribute__ ((unused)))
{
}

static void
heartbeat_timer (void)
{
  signal (SIGALRM, ignore);
  setitimer (ITIMER_REAL, &(struct itimerval){ { 0, 10000 }, { 0, 10000 } },
	     NULL);
  park (&lock);
}

static void
helper_then_main (void)
{
  park_helper ();
  sleep (3);
  park (&lock);
}

static void
main_leaves (void)
{
  park_helper ();
  pthread_exit (NULL);
}

int
main (int argc, char **argv)
{
  static const struct test_case cases[]
      = { CASE (alarm_releases),   CASE (timer_releases),
	  CASE (main_polls),	   CASE (teammate_computes),
	  CASE (many_handovers),   CASE (parent_gives_up),
	  CASE (heartbeat_thread), CASE (heartbeat_timer),
	  CASE (helper_then_main), CASE (main_leaves) };
  omp_init_lock (&lock);
  omp_init_lock (&other_lock);
  RUN_CASE (cases, argc, argv);
  return 0;
}
