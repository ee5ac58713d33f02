/* What /proc tells of a sleeping thread, so that it need not be woken.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "copy.h"
#include <string.h>
#include <sys/syscall.h>

static unsigned long
count_turns (const struct process *process, pid_t lwp)
{
  char text[96];
  unsigned long turns = 0;
  if (read_thread_file (process, lwp, "schedstat", text, sizeof text))
    sscanf (text, "%*u %*u %lu", &turns);
  return turns;
}

/* Tell whether THREAD sleeps in a system call, and if so describe that.  */

bool
find_asleep (const struct process *process, struct thread *thread)
{
#ifndef __x86_64__
  /* The newest return address is in a register that /proc does not show.  */
  return false;
#endif
  /* The kernel shows the call only of a thread that is on no CPU.  So it has
     not run since, for as long as the count from before stays the same.  */
  struct sleep *sleep = &thread->sleep;
  unsigned long *arguments = sleep->arguments;
  char text[256];
  sleep->turns = count_turns (process, thread->lwp);
  return (
      sleep->turns != 0
      && read_thread_file (process, thread->lwp, "syscall", text, sizeof text)
      && (sscanf (text, "%ld %lx %lx %lx %lx %lx %lx %lx %lx", &sleep->call,
		  &arguments[0], &arguments[1], &arguments[2], &arguments[3],
		  &arguments[4], &arguments[5], &sleep->stack_pointer,
		  &sleep->program_counter)
	  == 9));
}

bool
has_slept_on (const struct process *process, const struct thread *thread)
{
  return count_turns (process, thread->lwp) == thread->sleep.turns;
}

/* After a stop, the kernel takes up only some calls again.  Others fail with
   EINTR or do half of their work; see signal(7).  */

bool
would_notice_stop (const struct process *process, const struct thread *thread)
{
  static const long resumed[] = {
    SYS_futex,	       SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall,
    SYS_ppoll,	       SYS_pselect6,  SYS_wait4,	   SYS_waitid,
    SYS_rt_sigsuspend, SYS_flock,
#ifdef __x86_64__
    SYS_poll,	       SYS_select,    SYS_pause,	   SYS_fcntl
#endif
  };
  for (size_t i = 0; i < sizeof resumed / sizeof *resumed; i++)
    if (thread->sleep.call == resumed[i])
      return false;

  char path[80];
  snprintf (path, sizeof path, "/proc/%d/task/%d/fd/%lu", process->pid,
	    thread->lwp, thread->sleep.arguments[0]);
  char name[8] = "";
  return (thread->sleep.call != SYS_read
	  || readlink (path, name, sizeof name - 1) < 0
	  || strcmp (name, "socket:") == 0);
}

/* The first and the third word of glibc's record of a thread point to that
   record, as does the thread pointer.  */

static uintptr_t
find_thread_pointer (struct process *process, const struct thread *thread)
{
  enum
  {
    ALIGNMENT = 64,
    MAX_DISTANCE = 2048
  };
  uintptr_t at = thread->robust_list & -ALIGNMENT, words[3];
  for (; thread->robust_list - at < MAX_DISTANCE
	 && take (process, at, sizeof words, words);
       at -= ALIGNMENT)
    if (words[0] == at && words[2] == at)
      return at;
  return 0;
}

/* Fill in what is known of the registers of the sleeping THREAD.  */

void
recall_registers (struct process *process, struct thread *thread)
{
  /* rdi, rsi, rdx, r10, r8 and r9; then rsp and rip.  */
  static const int numbers[] = { 5, 4, 1, 10, 8, 9, 7, 16 };
  const struct sleep *sleep = &thread->sleep;
  struct registers *registers = &thread->registers;
  *registers = (struct registers){ .system_call = sleep->call + 1,
				   .thread_pointer
				   = find_thread_pointer (process, thread) };
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    {
      registers->known |= BIT (numbers[i]);
      registers->values[numbers[i]] = (i < 6	? sleep->arguments[i]
				       : i == 6 ? sleep->stack_pointer
						: sleep->program_counter);
    }
}
