/* Hangs whose locks an unpatched libgomp knows no owner of.  The argument
   picks one.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__ ((noipa))

struct cell
{
  double mass;
  omp_lock_t lock;
  omp_nest_lock_t guard;
  pthread_mutex_t mutex;
};

static pthread_barrier_t both_hold;
static volatile int steps;

static NOINLINE void
exchange (struct cell *cells, int from)
{
  omp_set_lock (&cells[from].lock);
  pthread_barrier_wait (&both_hold);
  omp_set_lock (&cells[1 - from].lock); /* the neighbour */
  steps++;
}

static NOINLINE void
nested (struct cell *cells)
{
  omp_set_max_active_levels (2);
#pragma omp parallel num_threads(2) /* outer */
  {
    int side = omp_get_thread_num ();
#pragma omp parallel num_threads(2) /* inner */
    if (omp_get_thread_num () == 1)
      exchange (cells, side);
  }
}

static NOINLINE void
guards (struct cell *cells)
{
#pragma omp parallel num_threads(2)
  {
    int side = omp_get_thread_num ();
    omp_set_nest_lock (&cells[side].guard);
#pragma omp barrier
    omp_set_nest_lock (&cells[1 - side].guard);
    steps++;
  }
}

static NOINLINE void
flush_all (void)
{
#pragma omp barrier /* in the critical */
  steps++;
}

static NOINLINE void
barrier_in_critical (void)
{
#pragma omp parallel num_threads(3)
#pragma omp critical(output)
  flush_all ();
}

static NOINLINE void
busy_holder (void)
{
#pragma omp parallel num_threads(2) /* busy */
#pragma omp critical(output)
  while (steps == 0)
    continue;
}

static NOINLINE void
thread_exits (void)
{
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num () == 1)
      pthread_exit (NULL);
    flush_all ();
  }
}

static NOINLINE void
lock_twice (struct cell *cells)
{
  pthread_mutex_lock (&cells[1].mutex);
  pthread_mutex_lock (&cells[1].mutex); /* again */
  cells[1].mass++;
}

static void *
listen_for_news (void *unused)
{
  poll (NULL, 0, -1);
  return unused;
}

int
main (int argc, char **argv)
{
  const char *name = argv[argc - 1];
  pthread_t listener;
  struct cell *cells = calloc (2, sizeof *cells);
  for (int i = 0; i < 2; i++)
    {
      omp_init_lock (&cells[i].lock);
      omp_init_nest_lock (&cells[i].guard);
      pthread_mutex_init (&cells[i].mutex, NULL);
    }
  pthread_barrier_init (&both_hold, NULL, 2);
  if (strcmp (name, "background") == 0)
    pthread_create (&listener, NULL, listen_for_news, NULL);

  if (strcmp (name, "guards") == 0)
    guards (cells);
  else if (strcmp (name, "critical") == 0)
    barrier_in_critical ();
  else if (strcmp (name, "busy") == 0)
    busy_holder ();
  else if (strcmp (name, "mutex") == 0)
    lock_twice (cells);
  else if (strcmp (name, "exits") == 0)
    thread_exits ();
  else
    nested (cells);
  free (cells);
  return 0;
}
