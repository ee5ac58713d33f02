/* Deep trees of tasks for ever, so that each thread has many put aside.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

static long
count_leaves (int depth)
{
  long left = 1, right = 0;
  if (depth < 2)
    return 1;
#pragma omp task shared(left)
  left = count_leaves (depth - 1);
#pragma omp taskgroup
  {
#pragma omp task shared(right) depend(out : right)
    right = count_leaves (depth - 2);
  }
#pragma omp taskwait
  return left + right;
}

int
main (void)
{
  for (;;)
#pragma omp parallel num_threads(3)
#pragma omp single
    count_leaves (25);
}
