/* Stopping every thread of a process, and letting them go on.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* PTRACE_SEIZE sends no signal, and no stop is collected with wait.  So the
   kernel has all that it needs to resume a thread if we end without a word. */

#include "copy.h"
#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A thread in an uninterruptible wait stops only when that is over.  */
#define PATIENCE_SECONDS 10
#define PAUSE_MICROSECONDS 100
#define HEAD_START_PAUSES 200

static bool
has_ended (const struct process *process, pid_t lwp)
{
  char text[256] = "";
  FILE *file = open_thread_file (process, lwp, "stat");
  if (file != NULL)
    {
      text[fread (text, 1, sizeof text - 1, file)] = '\0';
      fclose (file);
    }
  const char *name_end = strrchr (text, ')');
  return name_end == NULL || name_end[2] == 'Z' || name_end[2] == 'X';
}

static int
compare_lwps (const void *one, const void *other)
{
  return *(const pid_t *) one != *(const pid_t *) other;
}

/* Ask each thread that is new to stop.  Tell whether there was any.  */

static bool
seize_new_threads (struct process *process)
{
  char path[64];
  snprintf (path, sizeof path, "/proc/%d/task", process->pid);
  DIR *directory = opendir (path);
  if (directory == NULL)
    fail (ESRCH);

  /* The directory lists threads by age, so mostly as we have them.  */
  size_t known = process->thread_count, next = 0;
  for (const struct dirent *entry; (entry = readdir (directory)) != NULL;)
    {
      pid_t lwp = atoi (entry->d_name);
      if (next < known && process->threads[next].lwp == lwp)
	next++;
      else if (lwp == 0
	       || lfind (&lwp, process->threads, &known,
			 sizeof *process->threads, compare_lwps))
	continue;
      else if (ptrace (PTRACE_SEIZE, lwp, NULL, NULL) == 0)
	*EXTEND (process->threads, process->thread_count)
	    = (struct thread){ lwp, 0 };
      else if (!has_ended (process, lwp))
	fail (EPERM);
    }
  closedir (directory);
  /* While the main thread runs, it is the one that gets the process's signals,
     and Python counts on that.  So it stops last, and goes on first.  */
  for (size_t i = process->thread_count; i-- > known;)
    ptrace (PTRACE_INTERRUPT, process->threads[i].lwp, NULL, NULL);
  return process->thread_count > known;
}

/* Drop the threads that have ended.  Tell whether all others have stopped.  */

static bool
have_stopped (struct process *process)
{
  bool all = true;
  size_t kept = 0;
  for (size_t i = 0; i < process->thread_count; i++)
    {
      struct thread thread = process->threads[i];
      siginfo_t info;
      if (ptrace (PTRACE_GETSIGINFO, thread.lwp, NULL, &info) == 0)
	thread.signal
	    = info.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_signo;
      else if (has_ended (process, thread.lwp))
	{
	  /* Another thread's exec waits for this.  */
	  waitpid (thread.lwp, NULL, WNOHANG | __WALL);
	  continue;
	}
      else
	all = false;
      process->threads[kept++] = thread;
    }
  process->thread_count = kept;
  return all;
}

void
hold_threads (struct process *process)
{
  time_t deadline = time (NULL) + PATIENCE_SECONDS;
  while (seize_new_threads (process))
    while (!have_stopped (process))
      {
	if (time (NULL) > deadline)
	  fail (ETIMEDOUT);
	usleep (PAUSE_MICROSECONDS);
      }
  if (process->thread_count == 0)
    fail (ESRCH);
  for (size_t i = 0; i < process->thread_count; i++)
    if (process->threads[i].signal != 0)
      fputc ('!', stderr);
}

/* Has a signal come for the process that the thread LWP has yet to take?  */

static bool
has_signal_for (const struct process *process, pid_t lwp)
{
  unsigned long long pending = 0, blocked = 0;
  char line[256];
  FILE *file = open_thread_file (process, lwp, "status");
  if (file == NULL)
    return false;
  while (fgets (line, sizeof line, file) != NULL)
    if (sscanf (line, "ShdPnd: %llx", &pending) != 1)
      sscanf (line, "SigBlk: %llx", &blocked);
  fclose (file);
  return (pending & ~blocked) != 0;
}

void
release_threads (const struct process *process)
{
  for (size_t i = 0; i < process->thread_count; i++)
    {
      const struct thread *thread = &process->threads[i];
      ptrace (PTRACE_DETACH, thread->lwp, NULL,
	      (void *) (uintptr_t) thread->signal);
      for (int pauses = 0; i == 0 && pauses < HEAD_START_PAUSES
			   && has_signal_for (process, thread->lwp);
	   pauses++)
	usleep (PAUSE_MICROSECONDS);
    }
}
