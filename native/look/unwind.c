/* The frames of a thread, from libdw's unwinder.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"

/* libdw is asked for one run of frames at a time.  A run begins with all the
   registers, and ends at the oldest frame or where a signal came.  */

static pid_t
no_next_thread (Dwfl *dwfl, void *look, void **thread)
{
  (void) dwfl, (void) look, (void) thread;
  return 0;
}

static bool
get_thread (Dwfl *dwfl, pid_t lwp, void *look, void **thread)
{
  (void) dwfl, (void) lwp;
  *thread = look;
  return true;
}

static bool
read_word (Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *look)
{
  (void) dwfl;
  return read_memory (look, address, sizeof *word, word);
}

static bool
set_registers (Dwfl_Thread *thread, void *data)
{
  const struct registers *registers = &((struct look *) data)->resumed;
  for (int i = 0; i <= PC; i++)
    if (registers->known & BIT (i))
      dwfl_thread_state_registers (thread, i, 1, &registers->values[i]);
  dwfl_thread_state_register_pc (thread, registers->values[PC]);
  return true;
}

bool
start_unwinder (struct look *look, Elf *core)
{
  static const Dwfl_Thread_Callbacks callbacks
      = { .next_thread = no_next_thread,
	  .get_thread = get_thread,
	  .memory_read = read_word,
	  .set_initial_registers = set_registers };
  return dwfl_attach_state (look->dwfl, core, 1, &callbacks, look);
}

/* Is the code at ADDRESS that to which a signal handler returns?  */

static bool
ends_handler (const struct look *look, uint64_t address)
{
  /* mov $SYS_rt_sigreturn, %rax; syscall  */
  static const char wanted[9] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
  char code[sizeof wanted];
  return (read_memory (look, address, sizeof code, code)
	  && memcmp (code, wanted, sizeof code) == 0);
}

/* Resume with the registers in the ucontext_t at ADDRESS.  */

static bool
resume_interrupted (struct look *look, uint64_t address)
{
  enum
  {
    REGISTERS_OFFSET = 40
  };
  static const unsigned char places[]
      = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
  uint64_t saved[PC + 1];
  if (!read_memory (look, address + REGISTERS_OFFSET, sizeof saved, saved))
    return false;
  look->resumed.known = BIT (PC + 1) - 1;
  for (int i = 0; i <= PC; i++)
    look->resumed.values[i] = saved[places[i]];
  return true;
}

/* A call through a wild pointer has pushed a return address, and no more.  */

static void
skip_wild_call (struct look *look)
{
  uint64_t *values = look->resumed.values, caller;
  const struct mapping *mapping = COVERING (look->mappings, values[PC]);
  if (COVERING (look->segments, values[PC])
      || (mapping != NULL && mapping->is_readable)
      || !read_memory (look, values[SP], sizeof caller, &caller)
      || COVERING (look->modules, caller) == NULL)
    return;
  *APPEND (look->frames)
      = (struct frame){ .address = values[PC], .registers = look->resumed };
  values[PC] = caller - 1;
  values[SP] += sizeof caller;
  look->resumed.known &= look->machine->preserved;
}

/* Does libdw take register NUMBER of the caller of ADDRESS for undefined?  */

static bool
is_undefined (const struct look *look, uint64_t address, int number)
{
  const struct module *module = COVERING (look->modules, address);
  Dwarf_Addr bias;
  Dwarf_CFI *table = module ? dwfl_module_eh_cfi (module->dw, &bias) : NULL;
  Dwarf_Frame *rules;
  if (table == NULL
      || dwarf_cfi_addrframe (table, address - bias, &rules) != 0)
    return false;
  Dwarf_Op room[3], *rule;
  size_t length;
  bool has_no_rule
      = (dwarf_frame_register (rules, number, room, &rule, &length) == 0
	 && length == 0 && rule != NULL);
  free (rules);
  return has_no_rule;
}

struct run
{
  struct look *look;
  size_t first, limit;
};

static int
add_frame (Dwfl_Frame *state, void *data)
{
  const struct run *run = data;
  struct look *look = run->look;
  struct frame frame = { .registers = look->resumed };
  uint64_t *values = frame.registers.values;
  bool is_caller = look->frames.count > run->first;
  if (is_caller)
    {
      frame.registers.known = BIT (PC);
      for (int i = 0; i < PC; i++)
	if (look->machine->preserved & BIT (i)
	    && dwfl_frame_reg (state, i, &values[i]) == 0)
	  frame.registers.known |= BIT (i);
      /* libdw forgets that a function which never saves %rbx has kept it.  */
      const struct frame *newer = &look->frames.at[look->frames.count - 1];
      if (newer->registers.known & ~frame.registers.known & BIT (RBX)
	  && is_undefined (look, newer->address, RBX))
	{
	  values[RBX] = newer->registers.values[RBX];
	  frame.registers.known |= BIT (RBX);
	}
      /* Damage, or a guess of libdw's, can lead anywhere.  */
      if (!dwfl_frame_pc (state, &values[PC], NULL)
	  || !(frame.registers.known & BIT (SP))
	  || values[SP] == newer->registers.values[SP])
	return DWARF_CB_ABORT;
    }
  frame.is_signal = ends_handler (look, values[PC]);
  frame.address = values[PC] - is_caller;
  *APPEND (look->frames) = frame;
  bool is_lost = is_caller && COVERING (look->modules, frame.address) == NULL;
  return (frame.is_signal || is_lost || look->frames.count >= run->limit
	      ? DWARF_CB_ABORT
	      : DWARF_CB_OK);
}

/* Put at most LIMIT frames of THREAD in LOOK.  Tell whether that is all.  */

bool
unwind (struct look *look, size_t thread, size_t limit)
{
  look->unwound = thread;
  look->frames.count = 0;
  look->resumed = look->threads.at[thread].registers;
  while (look->frames.count < limit)
    {
      skip_wild_call (look);
      struct run run = { look, look->frames.count, limit };
      dwfl_getthread_frames (look->dwfl, 1, add_frame, &run);
      if (look->frames.count == run.first)
	break;
      const struct frame *last = &look->frames.at[look->frames.count - 1];
      /* libdw ends a stack in the same way when it lacks memory.  */
      if (!last->is_signal)
	return is_undefined (look, last->address, PC);
      if (!resume_interrupted (look, last->registers.values[SP]))
	break;
    }
  return false;
}

/* A row for each of at most LIMIT frames of THREAD: its address, its program
   counter, its stack pointer, whether a signal came there, and whether frames
   are missing after it.  */

EXPORTED void
gompd_look_frames (struct look *look, uint64_t thread, uint64_t limit)
{
  bool is_whole = unwind (look, thread, limit);
  FOR_EACH (frame, look->frames)
    ROW (look, NULL, NULL, frame->address, frame->registers.values[PC],
	 frame->registers.values[SP], frame->is_signal,
	 !is_whole && frame + 1 == look->frames.at + look->frames.count);
}

/* Return those of frame INDEX, which gompd_look_frames has given.  */

EXPORTED const struct registers *
gompd_look_frame_registers (struct look *look, size_t thread, size_t index)
{
  /* Callers go from frame to frame, and must not start anew for each.  */
  if (look->unwound != thread || index >= look->frames.count)
    unwind (look, thread, 2 * index + 1);
  return &look->frames.at[index].registers;
}
