/* The child of a vfork sets another handler before it would exec.  The parent
   keeps its own. SPDX-License-Identifier: GPL-3.0-or-later WITH
   GCC-exception-3.1  */

#include <omp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int calls;

static void
count (int signal_number)
{
  calls += signal_number == SIGUSR1;
}

static void
ignore (int signal_number)
{
  (void) signal_number;
}

int
main (void)
{
  signal (SIGUSR1, count);
  if (vfork () == 0)
    {
      signal (SIGUSR1, ignore);
      _exit (0);
    }
  wait (NULL);
  raise (SIGUSR1);
  return calls != omp_get_num_threads ();
}
