/* Combined constructs, whose tasks cannot speak as they begin.  The program
   prints how often the standard has it pass each breakpoint.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>

static int regions, tasks, leagues, targets;

static void
ran_region (int threads)
{
  regions++;
  tasks += threads;
}

static void
print_count (const char *name, int count)
{
  printf ("wanted ompd_bp_%s_begin %d\n", name, count);
  printf ("wanted ompd_bp_%s_end %d\n", name, count);
}

int
main (void)
{
  static volatile int sink[8];
#pragma omp parallel for num_threads(3) schedule(dynamic)
  for (int i = 0; i < 8; i++)
    sink[i]++;
  ran_region (3);

#pragma omp parallel sections num_threads(2)
  {
    sink[0]++;
#pragma omp section
    sink[1]++;
  }
  ran_region (2);

#pragma omp parallel master taskloop num_threads(2) num_tasks(4)
  for (int i = 0; i < 8; i++)
    sink[i]++;
  ran_region (2);
  tasks += 4;

#pragma omp teams distribute parallel for num_teams(2) num_threads(2)
  for (int i = 0; i < 8; i++)
    sink[i]++;
  leagues++;
  tasks += 2;
  ran_region (2);
  ran_region (2);

#pragma omp target parallel num_threads(2)
  sink[omp_get_thread_num ()]++;
  targets++;
  tasks++;
  ran_region (2);

#pragma omp target teams distribute num_teams(3)
  for (int i = 0; i < 8; i++)
    sink[i]++;
  targets++;
  leagues++;
  tasks += 1 + 3;

  print_count ("parallel", regions);
  print_count ("task", tasks);
  print_count ("teams", leagues);
  print_count ("target", targets);
  print_count ("device", 0);
  return 0;
}
