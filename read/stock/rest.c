/* Finding the word that a thread sleeps or spins on in the runtime.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* A thread that is awake is run on in the model, with memory as it is.  It
   rests if it comes to a sleep or a loop, having changed nothing that another
   thread could see but for the word that it waits on.  */

#include "read/stock/rest.h"
#include "read/kernel/calls.h"
#include "snapshot/rows.h"
#include <string.h>

#define MAX_STEPS 1024

/* Is this the futex operation that libgomp sleeps by?  */

static bool
is_plain_wait (uint64_t operation, uint64_t timeout)
{
  const uint32_t private_flag = 128;
  return ((uint32_t) operation & ~private_flag) == 0 && timeout == 0;
}

static bool
is_in_runtime (const struct gompd_cpu *cpu)
{
  return gompd_is_runtime (cpu->space->stock, cpu->pc, 0);
}

/* Is CPU in the runtime, or in a routine that the runtime has called by name?
   On some machines it sleeps through the C library's "syscall".  */

static bool
works_for_runtime (const struct gompd_cpu *cpu)
{
  int link = cpu->machine->link;
  if (is_in_runtime (cpu) || link == GOMPD_NONE
      || !gompd_is_runtime (cpu->space->stock, cpu->r[link], 0))
    return is_in_runtime (cpu);
  struct gompd_cpu caller = gompd_new_cpu (cpu->space);
  caller.pc = cpu->machine->call_before (&caller, cpu->r[link]);
  return caller.pc != 0 && gompd_step (&caller) == GOMPD_STEP_CALL;
}

/* A moment that a loop may come back to.  */
struct lap
{
  ompd_addr_t pc;
  uint64_t r[COUNT_OF (((struct gompd_cpu *) 0)->r)];
  struct gompd_access stores[GOMPD_MAX_ACCESSES];
  unsigned store_count;
};

static void
begin_lap (struct gompd_cpu *cpu, struct lap *lap)
{
  lap->pc = cpu->pc;
  lap->store_count = cpu->store_count;
  memcpy (lap->r, cpu->r, sizeof lap->r);
  memcpy (lap->stores, cpu->stores, sizeof lap->stores);
  cpu->load_count = 0;
}

/* Has CPU come round to LAP just as it was, or but for the count of a spin on
   one word?  When that count runs out, it sleeps on the word.  */

static bool
has_come_round (const struct gompd_cpu *cpu, const struct lap *lap)
{
  unsigned counters = 0;
  if (cpu->pc != lap->pc || cpu->store_count != lap->store_count
      || cpu->load_count == 0 || cpu->load_count == GOMPD_MAX_ACCESSES)
    return false;
  for (unsigned i = 0; i < lap->store_count; i++)
    if (cpu->stores[i].address != lap->stores[i].address
	|| cpu->stores[i].value != lap->stores[i].value)
      return false;
  for (size_t i = 0; i < COUNT_OF (lap->r); i++)
    if (cpu->r[i] != lap->r[i])
      counters += cpu->r[i] - lap->r[i] + 1 <= 2 ? 1 : 2;
  return counters == 0
	 || (counters == 1 && cpu->load_count == 1
	     && cpu->loads[0].width == sizeof (int32_t));
}

static void
note_loop (const struct gompd_cpu *cpu, struct gompd_rest *rest)
{
  rest->word = cpu->loads[0];
  for (unsigned i = cpu->load_count;
       --i > 0 && rest->other_count < COUNT_OF (rest->others);)
    rest->others[rest->other_count++] = cpu->loads[i];
}

/* Run CPU on, and return whether it comes to the *REST.  */

static bool
run_to_rest (struct gompd_cpu *cpu, struct gompd_rest *rest)
{
  const int *arguments = cpu->machine->call_arguments;
  struct lap lap = { 0 };
  for (unsigned steps = 0; steps < MAX_STEPS; steps++)
    {
      /* Laps that double in length find any loop.  */
      if ((steps & (steps - 1)) == 0)
	begin_lap (cpu, &lap);
      enum gompd_step step = gompd_step (cpu);
      if (step == GOMPD_STEP_UNKNOWN || step == GOMPD_STEP_CALL_BACK
	  || (step == GOMPD_STEP_RETURN && !is_in_runtime (cpu)))
	return false;
      if (has_come_round (cpu, &lap))
	{
	  note_loop (cpu, rest);
	  return is_in_runtime (cpu);
	}
      if (step != GOMPD_STEP_SYSTEM_CALL)
	continue;

      if ((uint32_t) cpu->r[cpu->machine->call_number] != cpu->machine->futex
	  || !is_plain_wait (cpu->r[arguments[1]], cpu->r[arguments[3]])
	  || !works_for_runtime (cpu))
	return false;
      rest->word = (struct gompd_access){ cpu->r[arguments[0]], 4,
					  (uint32_t) cpu->r[arguments[2]] };
      if (gompd_load (cpu, rest->word.address, 4) == rest->word.value)
	return cpu->rc == ompd_rc_ok;
      /* On both machines, register 0 has the result.  */
      cpu->r[0] = 0;
    }
  return false;
}

/* Tell in *CHANGES whether CPU has stored anything new away from the STACK and
   from WORD.  */

static ompd_rc_t
find_changes (const struct gompd_cpu *cpu, ompd_addr_t stack, ompd_addr_t word,
	      bool *changes)
{
  *changes = false;
  for (unsigned i = 0; i < cpu->store_count; i++)
    {
      const struct gompd_access *store = &cpu->stores[i];
      uint64_t old;
      if (store->address == word || gompd_is_near (store->address, stack))
	continue;
      CHECK_RET (
	  gompd_read_number (cpu->space, store->address, store->width, &old));
      *changes |= old != store->value;
    }
  return ompd_rc_ok;
}

static ompd_rc_t
look_ahead (struct gompd_cpu *cpu, struct gompd_rest *rest)
{
  struct gompd_rest ahead = { .stays = true };
  ompd_addr_t stack = cpu->r[cpu->machine->sp];
  bool changes;
  for (int i = 0; i < cpu->machine->pc; i++)
    if (cpu->r[i] == GOMPD_POISON)
      return ompd_rc_ok;
  if (!run_to_rest (cpu, &ahead))
    return gompd_is_fatal (cpu->rc) ? cpu->rc : ompd_rc_ok;
  CHECK_RET (find_changes (cpu, stack, ahead.word.address, &changes));
  if (!changes)
    *rest = ahead;
  return ompd_rc_ok;
}

/* Fill in *REST for the thread NATIVE, whose pointer is THREAD_POINTER.  */

ompd_rc_t
gompd_find_rest (gompd_space_t *space, const gompd_native_thread_t *native,
		 ompd_addr_t thread_pointer, struct gompd_rest *rest)
{
  struct gompd_cpu cpu = gompd_new_cpu (space);
  struct gompd_call call;
  *rest = (struct gompd_rest){ .stays = false };
  gompd_set_registers (&cpu, native->known_registers, native->registers);
  cpu.thread_pointer = thread_pointer;
  if (!works_for_runtime (&cpu))
    return ompd_rc_ok;

  CHECK_RET (gompd_read_call (space, cpu.machine->elf_number, native, &call));
  bool sleeps = (call.kind == GOMPD_FUTEX_CALL
		 && is_plain_wait (call.arguments[1], call.arguments[3]));
  if (sleeps)
    {
      uint64_t now;
      rest->word = (struct gompd_access){ call.arguments[0], 4,
					  (uint32_t) call.arguments[2] };
      CHECK_RET (gompd_read_number (space, rest->word.address, 4, &now));
      rest->stays = now == rest->word.value;
    }
  return rest->stays ? ompd_rc_ok : look_ahead (&cpu, rest);
}
