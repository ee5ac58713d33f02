/* A worker begins a task before the primary thread has entered the region.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pthread_t primary, worker;
static int entered, done;

/* Short sleeps, since a long one would run out at a breakpoint.  */
static void
linger (void)
{
  for (int i = 0; i < 30; i++)
    usleep (10000);
}

/* The worker keeps the primary waiting to start the next team, and then holds
   it up there.  */
static void
hold_up (int number)
{
  linger ();
  if (pthread_equal (pthread_self (), worker))
    {
      pthread_kill (primary, number);
      usleep (50000);
    }
}

__attribute__ ((noipa)) static void
race (void)
{
#pragma omp parallel num_threads(2)
  {
    int me = omp_get_thread_num (); /* first statement */
#pragma omp atomic
    entered++;
    if (me == 1)
#pragma omp task if (0)
      done++;
  }
}

int
main (void)
{
  primary = pthread_self ();
  signal (SIGALRM, hold_up);
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num () == 1)
      worker = pthread_self ();
#pragma omp barrier
    if (omp_get_thread_num () == 0)
      {
	linger ();
	pthread_kill (worker, SIGALRM);
      }
  }
  race ();
  return !(entered == 2 && done == 1);
}
