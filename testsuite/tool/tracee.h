/* Run a program under ptrace on x86-64, with its threads and its forked
   children.  At each event, every thread of that process is stopped.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef TRACEE_H
#define TRACEE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#define MAX_BREAKPOINTS 16

/* A process that is stepped runs one instruction of one thread at a time.
   This says which thread, among those that are not about to sleep.  */
enum pace
{
  PACE_FREE,
  PACE_OLDEST_FIRST,
  PACE_NEWEST_FIRST,
  PACE_IN_TURN
};

struct thread
{
  struct thread *next;
  struct process *process;
  pid_t lwp;
  /* Valid while the process is stopped.  */
  struct user_regs_struct registers;
  bool running;
  /* The number of the breakpoint that it has hit, or -1.  */
  int breakpoint;
  bool stepped;
  int signal;
  /* When it last took a step or gave way, on the process's clock.  */
  uint64_t last_turn, last_yield;
  /* The client's own.  */
  struct thread_notes *notes;
};

struct process
{
  struct process *next;
  pid_t pid;
  int memory;
  /* Oldest first.  */
  struct thread *threads;
  bool exiting;
  enum pace pace;
  uint64_t clock;
  uint64_t breakpoints[MAX_BREAKPOINTS];
  unsigned char covered[MAX_BREAKPOINTS];
  /* The client's own.  */
  struct process_notes *notes;
};

struct tracee_client
{
  void (*started) (struct process *);
  /* CHILD has the breakpoints and the pace of its parent.  */
  void (*forked) (struct thread *parent, struct process *child);
  void (*hit) (struct thread *, int breakpoint);
  void (*stepped) (struct thread *);
  /* Others may be running.  Threads that end with the process do not count.
   */
  void (*thread_exited) (struct thread *);
  void (*exited) (struct process *, int status);
  /* Choose the thread of a paced process that takes the next step.  */
  struct thread *(*next_to_step) (struct process *);
};

/* Run ARGV until it and its children have ended.  */
void tracee_run (char **argv, const struct tracee_client *client);

/* Make breakpoint NUMBER stop at ADDRESS, or nowhere if that is 0.  It must
   be the entry of a function that does nothing, which is then skipped.  */
void tracee_set_breakpoint (struct process *, int number, uint64_t address);

/* Let breakpoint NUMBER's function run again.  */
void tracee_lift_breakpoint (struct process *, int number);

bool tracee_read (const struct process *, uint64_t address, size_t size,
		  void *buffer);
void tracee_write (const struct process *, uint64_t address, size_t size,
		   const void *buffer);

#endif /* TRACEE_H */
