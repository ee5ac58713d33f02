/* Deadlock on a large scale: stuck THREADS TASKS MEBIBYTES.  Prints a line
   once it has.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LIFE_SECONDS 900

static omp_lock_t first, second;
static volatile int work;
static char *volatile heap;

/* The runtime limits queued tasks, but not those that wait for another.  */

static void
make_tasks (long count)
{
  omp_event_handle_t never __attribute__ ((unused));
#pragma omp task detach(never) depend(out : work)
  work++;
  for (long i = 0; i < count; i++)
#pragma omp task depend(in : work)
    work++;
}

int
main (int argc, char **argv)
{
  if (argc != 4)
    return 2;
  size_t size = (size_t) atol (argv[3]) << 20;
  if (size > 0 && (heap = malloc (size)) != NULL)
    memset (heap, 1, size);
  alarm (LIFE_SECONDS);
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  omp_init_lock (&first);
  omp_init_lock (&second);
#pragma omp parallel num_threads(atoi(argv[1]))
  {
    int me = omp_get_thread_num ();
    if (me < 2)
      omp_set_lock (me ? &second : &first);
#pragma omp barrier
    if (me == 0)
      {
	if (atol (argv[2]) > 0)
	  make_tasks (atol (argv[2]));
	puts ("stuck");
	fflush (stdout);
      }
    if (me < 2)
      omp_set_lock (me ? &first : &second);
  }
  return 0;
}
