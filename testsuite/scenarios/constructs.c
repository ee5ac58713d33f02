/* Each way into the runtime that begins a region or a task, for a debugger to
   step through.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

static volatile int sink;

__attribute__ ((noipa)) static void
constructs (void)
{
  int sum = 0;
#pragma omp parallel num_threads(2)
  {
#pragma omp masked
    {
#pragma omp task
      sink = 1;
#pragma omp task if (0)
      sink = 2;
#pragma omp taskwait
    }
  }
#pragma omp parallel for num_threads(2) schedule(dynamic)
  for (int i = 0; i < 2; i++)
    sink = i;
#pragma omp parallel sections num_threads(2)
  {
    sink = 3;
#pragma omp section
    sink = 4;
  }
#pragma omp parallel num_threads(2) reduction(task, + : sum)
  sum++;
#pragma omp teams num_teams(1)
  sink = 5;
#pragma omp target map(sum)
  sum++;
  sink = sum;
}

int
main (void)
{
  /* The first call makes the pool and binds the symbols.  */
  constructs ();
  constructs ();
  return 0;
}
