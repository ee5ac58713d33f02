/* Parallel regions: nested, serialized, of one thread, and in teams whose
   memory and workers are used again.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <omp.h>

/* Nest regions with the sizes in SIZES, up to a 0.  */

static void
nest (const int *sizes)
{
  if (*sizes == 0)
    return;
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(*sizes)
  {
    TASK (member, region);
    nest (sizes + 1);
#pragma omp barrier
    HERE ();
  }
  REGION_ENDED (region);
}

static void
serialized (int condition)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel if (condition)
  {
    TASK (member, region);
    nest ((const int[]){ 2, 0 });
  }
  REGION_ENDED (region);
}

/* In serial code, a worksharing construct binds to the implicit region.  */

static void
orphaned (void)
{
#pragma omp for schedule(dynamic)
  for (int i = 0; i < 2; i++)
    nest ((const int[]){ 2, 0 });
#pragma omp single
  HERE ();
}

static void
with_task_reduction (void)
{
  int sum = 0;
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2) reduction(task, + : sum)
  {
    TASK (member, region);
#pragma omp task in_reduction(+ : sum)
    {
      TASK (child, member);
      sum++;
    }
  }
  REGION_ENDED (region);
}

int
main (void)
{
  HERE ();
  /* The pool stays, grows and shrinks.  */
  const int sizes[] = { 3, 3, 3, 5, 2, 1, 1, 4 };
  for (unsigned i = 0; i < sizeof sizes / sizeof *sizes; i++)
    nest ((const int[]){ sizes[i], 0 });
  serialized (0);
  orphaned ();
  with_task_reduction ();

  /* The inner regions are cut to one thread, and then are not.  */
  nest ((const int[]){ 2, 2, 2, 0 });
  omp_set_max_active_levels (3);
  nest ((const int[]){ 2, 1, 2, 2, 0 });
  return 0;
}
