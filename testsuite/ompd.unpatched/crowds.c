/* Programs that are stuck with as many threads or tasks as SIZE says.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "../ompd.why/cases.h"
#include <stdlib.h>

static int size;

static void
hang (void)
{
  omp_set_lock (&first);
  omp_set_lock (&first);
}

static void
one_team (void)
{
#pragma omp parallel num_threads(size)
  if (ME == 0)
    hang ();
}

static void
inner_teams (void)
{
#pragma omp parallel num_threads(size)
#pragma omp parallel num_threads(2)
  if (ME == 1)
    hang ();
}

static void
chained_tasks (void)
{
#pragma omp parallel num_threads(1)
  {
    for (int i = 0; i < size; i++)
#pragma omp task depend(inout : work)
      work++;
    hang ();
  }
}

static void
descend (int depth)
{
  if (depth == 0)
    hang ();
#pragma omp taskgroup
#pragma omp task
  descend (depth - 1);
  work++;
}

static void
deep_groups (void)
{
#pragma omp parallel num_threads(1)
  descend (size);
}

int
main (int, char **argv)
{
  static const struct named_case cases[]
      = { CASE (one_team), CASE (inner_teams), CASE (chained_tasks),
	  CASE (deep_groups) };
  size = atoi (argv[2]);
  return run_case (cases, sizeof cases / sizeof *cases, argv[1]);
}
