/* Run a program under ptrace on x86-64.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "tracee.h"
#include "report.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define INT3 0xcc

static const struct tracee_client *client;
static struct process *processes;

/* Memory that has been read since any thread last ran or was written to.  */
#define LINE_SIZE 1024
static struct line
{
  const struct process *process;
  uint64_t address, epoch;
  unsigned char bytes[LINE_SIZE];
} cache[251];
static uint64_t epoch = 1;

bool
tracee_read (const struct process *process, uint64_t address, size_t size,
	     void *buffer)
{
  size_t offset = address % LINE_SIZE;
  if (size > LINE_SIZE - offset)
    return pread (process->memory, buffer, size, address) == (ssize_t) size;

  struct line *line = &cache[address / LINE_SIZE % COUNT (cache)];
  if (line->process != process || line->address != address - offset
      || line->epoch != epoch)
    {
      if (pread (process->memory, line->bytes, LINE_SIZE, address - offset)
	  != LINE_SIZE)
	return false;
      line->process = process;
      line->address = address - offset;
      line->epoch = epoch;
    }
  memcpy (buffer, line->bytes + offset, size);
  return true;
}

void
tracee_write (const struct process *process, uint64_t address, size_t size,
	      const void *buffer)
{
  require (pwrite (process->memory, buffer, size, address) == (ssize_t) size,
	   "writing to the program");
  epoch++;
}

void
tracee_set_breakpoint (struct process *process, int number, uint64_t address)
{
  static const unsigned char trap = INT3;
  if (process->breakpoints[number] == address)
    return;
  process->breakpoints[number] = address;
  if (address == 0)
    return;
  require (tracee_read (process, address, 1, &process->covered[number]),
	   "reading code");
  tracee_write (process, address, 1, &trap);
}

void
tracee_lift_breakpoint (struct process *process, int number)
{
  /* The address stays, for a thread that has hit it and not yet told.  */
  if (process->breakpoints[number] != 0)
    tracee_write (process, process->breakpoints[number], 1,
		  &process->covered[number]);
}

static void
fetch_registers (struct thread *thread)
{
  /* Only a dying process takes a stopped thread away.  */
  if (ptrace (PTRACE_GETREGS, thread->lwp, 0, &thread->registers) != 0)
    thread->process->exiting = true;
}

/* Add the stopped thread LWP to PROCESS.  */

static void
add_thread (struct process *process, pid_t lwp)
{
  struct thread **link = &process->threads;
  while (*link != NULL)
    link = &(*link)->next;
  *link = allocate (sizeof **link);
  **link = (struct thread){ .process = process, .lwp = lwp, .breakpoint = -1 };
  fetch_registers (*link);
}

static void
remove_thread (struct thread *thread)
{
  struct thread **link = &thread->process->threads;
  while (*link != thread)
    link = &(*link)->next;
  *link = thread->next;
  free (thread);
}

static struct thread *
find_thread (pid_t lwp)
{
  for (struct process *process = processes; process; process = process->next)
    for (struct thread *thread = process->threads; thread;
	 thread = thread->next)
      if (thread->lwp == lwp)
	return thread;
  return NULL;
}

/* Add the stopped process PID, as a copy of MODEL.  */

static struct process *
add_process (pid_t pid, const struct process *model)
{
  char path[64];
  sprintf (path, "/proc/%d/mem", pid);
  struct process *process = allocate (sizeof *process);
  *process = *model;
  process->pid = pid;
  process->memory = open (path, O_RDWR | O_CLOEXEC);
  require (process->memory >= 0, path);
  process->threads = NULL;
  process->next = processes;
  processes = process;
  add_thread (process, pid);
  return process;
}

/* If LWP, which has ended with STATUS, leads a process, drop that.  */

static void
remove_process (pid_t lwp, int status)
{
  struct process **link = &processes;
  while (*link != NULL && (*link)->pid != lwp)
    link = &(*link)->next;
  struct process *process = *link;
  if (process == NULL)
    return;
  *link = process->next;
  client->exited (process, status);
  close (process->memory);
  free (process);
}

/* Take in the thread or process that PARENT has just made.  */

static void
adopt_child (struct thread *parent, bool is_process)
{
  unsigned long lwp;
  if (ptrace (PTRACE_GETEVENTMSG, parent->lwp, 0, &lwp) != 0)
    return;
  /* Its first stop may have been collected already.  */
  siginfo_t info;
  if (ptrace (PTRACE_GETSIGINFO, lwp, 0, &info) != 0)
    waitpid (lwp, NULL, __WALL);
  if (is_process)
    client->forked (parent, add_process (lwp, parent->process));
  else
    add_thread (parent->process, lwp);
}

/* See THREAD off, which is about to exit.  */

static void
release_thread (struct thread *thread)
{
  struct process *process = thread->process;
  pid_t lwp = thread->lwp;
  if (thread->registers.orig_rax == SYS_exit)
    client->thread_exited (thread);
  else
    process->exiting = true;
  remove_thread (thread);
  ptrace (PTRACE_CONT, lwp, 0, 0);
  /* Whoever joins it must be seen to be awake at the next step.  */
  if (process->pace != PACE_FREE && !process->exiting && lwp != process->pid)
    waitpid (lwp, NULL, __WALL);
}

static void
note_signal (struct thread *thread, int signal)
{
  struct process *process = thread->process;
  if (signal != SIGTRAP)
    {
      thread->signal = signal;
      return;
    }
  siginfo_t info = { 0 };
  ptrace (PTRACE_GETSIGINFO, thread->lwp, 0, &info);
  if (info.si_code != SI_KERNEL)
    {
      thread->stepped = true;
      return;
    }
  for (int i = 0; i < MAX_BREAKPOINTS; i++)
    if (process->breakpoints[i] == thread->registers.rip - 1)
      thread->breakpoint = i;
  if (thread->breakpoint < 0)
    thread->signal = signal;
}

/* Wait until some thread stops or ends, and note why.  */

static void
collect (void)
{
  int status;
  pid_t lwp = waitpid (-1, &status, __WALL);
  require (lwp > 0, "waitpid");
  epoch++;
  struct thread *thread = find_thread (lwp);
  int event = status >> 16;
  if (!WIFSTOPPED (status))
    {
      if (thread != NULL)
	{
	  thread->process->exiting = true;
	  remove_thread (thread);
	}
      remove_process (lwp, status);
      return;
    }
  if (thread == NULL)
    {
      /* A new thread waits for adopt_child, unless it is being killed.  */
      if (event == PTRACE_EVENT_EXIT)
	ptrace (PTRACE_CONT, lwp, 0, 0);
      return;
    }

  thread->running = false;
  fetch_registers (thread);
  if (event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK)
    adopt_child (thread, event == PTRACE_EVENT_FORK);
  else if (event == PTRACE_EVENT_EXIT)
    release_thread (thread);
  else if (event == 0)
    note_signal (thread, WSTOPSIG (status));
}

static void
resume (struct thread *thread, enum __ptrace_request how)
{
  ptrace (how, thread->lwp, 0, (long) thread->signal);
  thread->signal = 0;
  thread->running = true;
}

/* Make THREAD return from the function that it has stopped in.  */

static void
skip_function (struct thread *thread)
{
  struct user_regs_struct *registers = &thread->registers;
  require (tracee_read (thread->process, registers->rsp, sizeof registers->rip,
			&registers->rip),
	   "reading a return address");
  registers->rsp += sizeof registers->rip;
  require (ptrace (PTRACE_SETREGS, thread->lwp, 0, registers) == 0, "ptrace");
}

/* Tell the client what the threads of the stopped PROCESS have met.  */

static void
deliver_events (const struct process *process)
{
  for (struct thread *thread = process->threads; thread; thread = thread->next)
    {
      if (thread->breakpoint >= 0)
	{
	  client->hit (thread, thread->breakpoint);
	  skip_function (thread);
	}
      else if (thread->stepped)
	client->stepped (thread);
      thread->breakpoint = -1;
      thread->stepped = false;
    }
}

/* Do for PROCESS all that can be done without waiting.  */

static void
advance (struct process *process)
{
  bool has_event = false, runs = false;
  for (struct thread *thread = process->threads; thread; thread = thread->next)
    {
      has_event |= thread->breakpoint >= 0 || thread->stepped;
      runs |= thread->running;
    }
  if (process->exiting || process->threads == NULL)
    return;

  if (runs && (has_event || process->pace != PACE_FREE))
    {
      for (struct thread *thread = process->threads; has_event && thread;
	   thread = thread->next)
	if (thread->running)
	  ptrace (PTRACE_INTERRUPT, thread->lwp, 0, 0);
      return;
    }

  deliver_events (process);
  if (process->pace != PACE_FREE)
    resume (client->next_to_step (process), PTRACE_SINGLESTEP);
  else
    for (struct thread *thread = process->threads; thread;
	 thread = thread->next)
      if (!thread->running)
	resume (thread, PTRACE_CONT);
}

/* Start ARGV, and return its pid once it has stopped after the exec.  */

static pid_t
launch (char **argv)
{
  fflush (NULL);
  pid_t pid = fork ();
  require (pid >= 0, "fork");
  if (pid == 0)
    {
      raise (SIGSTOP);
      execvp (argv[0], argv);
      require (false, argv[0]);
    }

  int status;
  waitpid (pid, &status, WUNTRACED);
  long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC
		 | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL;
  bool traced = ptrace (PTRACE_SEIZE, pid, 0, options) == 0;
  kill (pid, traced ? SIGCONT : SIGKILL);
  require (traced, "ptrace");
  while (waitpid (pid, &status, 0) == pid && WIFSTOPPED (status)
	 && status >> 16 != PTRACE_EVENT_EXEC)
    ptrace (PTRACE_CONT, pid, 0, 0);
  require (WIFSTOPPED (status), "the program did not start");
  return pid;
}

void
tracee_run (char **argv, const struct tracee_client *callbacks)
{
  client = callbacks;
  client->started (add_process (launch (argv), &(struct process){ 0 }));
  while (processes != NULL)
    {
      for (struct process *process = processes; process;
	   process = process->next)
	advance (process);
      collect ();
    }
}
