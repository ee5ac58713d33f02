/* The registers of a thread that a signal has stopped, on x86-64.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "registers.h"
#include "report.h"
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

void
fetch_registers (gompd_native_thread_t *thread,
		 uint64_t values[REGISTER_COUNT])
{
  pid_t lwp = thread->lwp;
  struct user_regs_struct r;
  require (ptrace (PTRACE_SEIZE, lwp, NULL, NULL) == 0
	       && waitpid (lwp, NULL, __WALL) == lwp
	       && ptrace (PTRACE_GETREGS, lwp, NULL, &r) == 0
	       && ptrace (PTRACE_DETACH, lwp, NULL, NULL) == 0,
	   "the registers");
  const uint64_t in_order[REGISTER_COUNT]
      = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
	  r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
	  r.r12, r.r13, r.r14, r.r15, r.rip, [FLAGS] = r.eflags };
  thread->registers = memcpy (values, in_order, sizeof in_order);
  thread->known_registers
      = ((2 << PROGRAM_COUNTER) - 1) | UINT64_C (1) << FLAGS;
  thread->system_call = r.orig_rax + 1;
  thread->thread_pointer = thread->pthread = r.fs_base;
}
