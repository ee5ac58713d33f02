/* The order in which the threads of a stepped process run.  No thread is let
   into a futex wait, so the order does not depend on the machine's load.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "pace.h"
#include "report.h"
#include <linux/futex.h>
#include <sys/syscall.h>

/* The encoding of the instruction.  */
#define SYSCALL 0x050f
/* The kernel's mark on a system call that a stop has interrupted.  */
#define ERESTARTSYS 512

/* Return the system call that THREAD's next step makes, or -1.  */

static long
next_system_call (const struct thread *thread)
{
  const struct user_regs_struct *registers = &thread->registers;
  if ((long) registers->orig_rax >= 0 && (long) registers->rax == -ERESTARTSYS)
    return registers->orig_rax;
  uint16_t code = 0;
  tracee_read (thread->process, registers->rip, sizeof code, &code);
  return code == SYSCALL ? (long) registers->rax : -1;
}

static bool
would_sleep (const struct thread *thread)
{
  const struct user_regs_struct *registers = &thread->registers;
  int operation = registers->rsi & FUTEX_CMD_MASK;
  uint32_t word;
  return next_system_call (thread) == SYS_futex
	 && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
	 && tracee_read (thread->process, registers->rdi, sizeof word, &word)
	 && word == (uint32_t) registers->rdx;
}

/* Whether YOUNGER goes before OLDER.  */

static bool
goes_before (const struct thread *younger, const struct thread *older)
{
  if (older->process->pace == PACE_IN_TURN)
    return younger->last_turn < older->last_turn;
  if (younger->last_yield != older->last_yield)
    return younger->last_yield < older->last_yield;
  return older->process->pace == PACE_NEWEST_FIRST;
}

struct thread *
next_to_step (struct process *process)
{
  struct thread *chosen = NULL;
  for (struct thread *thread = process->threads; thread; thread = thread->next)
    if ((chosen == NULL || goes_before (thread, chosen))
	&& !would_sleep (thread))
      chosen = thread;
  require (chosen != NULL, "every thread sleeps");

  /* cppcheck-suppress nullPointer ; require does not return.  */
  chosen->last_turn = ++process->clock;
  if (next_system_call (chosen) == SYS_clock_nanosleep)
    chosen->last_yield = process->clock;
  return chosen;
}
