/* A program for LLVM's plug-in: a task in a nested team.  Comments in capitals
   mark lines for plugin.exp.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>

static int done;

static void
leaf (void)
{
  printf ("truth: thread %d of %d, level %d, at most %d threads\n",
	  omp_get_thread_num (), omp_get_num_threads (), omp_get_level (),
	  omp_get_max_threads ());
  fflush (stdout);
  done++; /* LEAF */
}

static void
inner (void)
{
#pragma omp parallel num_threads(3)
  {
#pragma omp barrier
    if (omp_get_thread_num () == 2)
      {
	omp_set_num_threads (7); /* BEFORE */
#pragma omp task if (0)
	leaf ();
	done++;
      }
  }
}

int
main (void)
{
  omp_set_max_active_levels (2);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    inner ();
  return 0;
}
