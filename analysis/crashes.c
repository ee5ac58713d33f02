/* Crashes, and telling an overflow of the stack from the others.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "analysis/account.h"

/* The same on every Linux machine.  */
#define SEGMENTATION_FAULT 11

/* How far below its stack pointer a function may probe or store.  */
#define STACK_SLACK 65536

/* All of a stack that is in use is mapped, unless it has overflowed.  */

static bool
is_overflow (const struct gompd_thread_facts *thread)
{
  const gompd_native_thread_t *native = &thread->native;
  ompd_addr_t base = native->stack_pointer + STACK_SLACK;
  if (native->stack_base > base)
    base = native->stack_base;
  if (thread->oldest_frame > native->stack_pointer)
    base = thread->oldest_frame;
  return native->signal == SEGMENTATION_FAULT && native->stack_pointer != 0
	 && native->fault_address + STACK_SLACK >= native->stack_pointer
	 && native->fault_address < base;
}

/* Both kinds are found at once, in the order of their threads.  */

GOMPD_FINDER (gompd_find_crashes)
{
  gompd_snapshot_t *snapshot = account->snapshot;
  for (size_t i = 0;
       kind == gompd_finding_crash && i < snapshot->threads.count; i++)
    {
      const struct gompd_thread_facts *thread = &snapshot->thread_facts.at[i];
      const gompd_thread_row_t *row = &snapshot->threads.at[i];
      if (thread->native.signal == 0)
	continue;
      bool overflow = is_overflow (thread);
      CHECK_RET (gompd_begin_finding (
	  snapshot, overflow ? gompd_finding_stack_overflow : kind, false,
	  row->region, thread->native.signal,
	  overflow ? row->stack_size : GOMPD_NONE));
      CHECK_RET (
	  gompd_add_part (snapshot, gompd_role_cause, gompd_node_thread, i));
    }
  return ompd_rc_ok;
}
