/* The course of gompd-copy.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* Usage: gompd-copy PID LAYOUT... > CORE
   Any input asks it to hurry.  It writes to standard error if a thread has
   stopped with a signal in hand, which /proc does not show as pending, and
   closes that once the process runs again.  */

#include "copy.h"
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Return ARRAY, which has COUNT elements of SIZE, with room for another.  */

void *
grown (void *array, size_t count, size_t size)
{
  bool is_full = (count & (count - 1)) == 0;
  if (is_full && (array = reallocarray (array, 2 * count + 1, size)) == NULL)
    fail (ENOMEM);
  return array;
}

FILE *
open_thread_file (const struct process *process, pid_t lwp, const char *name)
{
  char path[64];
  snprintf (path, sizeof path, "/proc/%d/task/%d/%s", process->pid, lwp, name);
  return fopen (path, "r");
}

/* Does a signal wait for PROCESS?  Then only what a proof needs is copied.  */

bool
must_hurry (void)
{
  return poll (&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) != 0;
}

int
main (int argc, char **argv)
{
  if (argc < 2)
    fail (EINVAL);
  static struct process process;
  process.pid = atoi (argv[1]);

  hold_threads (&process);
  open_memory (&process);
  note_threads (&process);
  for (int i = 2; i < argc; i++)
    take_runtime (&process, strtoull (argv[i], NULL, 0));
  take_surroundings (&process);
  release_threads (&process);
  close (STDERR_FILENO);

  write_core (&process, stdout);
  return fflush (stdout) == 0 && !ferror (stdout) ? 0 : errno;
}
