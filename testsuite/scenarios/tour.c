/* A healthy program to step through, and stop in.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static int total, first, second;
static omp_lock_t held, unused;

__attribute__ ((noipa)) static void
look_here (void)
{
  __asm__ volatile("");
}

__attribute__ ((noipa)) static void
advance (int cycle)
{
#pragma omp parallel num_threads(2) /* each cycle */
  {
    int me = omp_get_thread_num (); /* first statement */
#pragma omp atomic
    total += me + 1;
#pragma omp single
#pragma omp task firstprivate(cycle)
    first += cycle; /* task body */
  }
  look_here (); /* after the region */
}

static void
share_loop (void)
{
#pragma omp parallel for schedule(dynamic, 5) num_threads(1)
  for (int i = 0; i < 100; i++)
    if (i == 12)
      look_here (); /* in the loop */
}

/* One thread, so that every task is in a known state.  */
static void
leave_tasks (void)
{
#pragma omp parallel num_threads(1)
  {
#pragma omp task depend(out : first) /* producer */
    first++;
#pragma omp task depend(in : first) /* consumer */
    second++;
#pragma omp task if (0) /* at once */
#pragma omp critical(books)
    look_here (); /* among tasks */
  }
}

int
main (void)
{
  omp_init_lock (&held);
  omp_init_lock (&unused);
  omp_set_lock (&held);
  for (int cycle = 0; cycle < 6; cycle++)
    advance (cycle); /* next cycle */
  omp_set_num_threads (7);
  share_loop ();
  leave_tasks ();
#pragma omp target map(total)
  total++;
  printf ("%d\n", total);
  return 0;
}
