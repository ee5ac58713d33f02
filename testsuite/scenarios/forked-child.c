/* The child of a fork starts a region with its parent's thread pool, whose
   threads it does not have.  Prints the child's pid: that is the process to
   look at.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__ ((noinline)) static int
count_threads (void)
{
  int n = 0;
#pragma omp parallel num_threads(3) reduction(+ : n)
  n++;
  return n;
}

int
main (void)
{
  int n = count_threads ();
  pid_t child = fork ();
  if (child == 0)
    return count_threads () != n;
  printf ("%d\n", (int) child);
  fflush (stdout);
  return waitpid (child, NULL, 0) != child;
}
