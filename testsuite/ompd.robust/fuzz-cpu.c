/* The libFuzzer target for the models of processors.  An input, repeated, is
   the code, the data and the registers.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/cpu.h"
#include <stdlib.h>
#include <string.h>

#define START 0x1000
#define MAX_STEPS 200

static unsigned char memory[512];

static ompd_rc_t
read_memory (ompd_address_space_context_t *, ompd_thread_context_t *,
	     const ompd_address_t *address, ompd_size_t size, void *buffer)
{
  if (address->address >> 63)
    return ompd_rc_error;
  for (size_t i = 0; i < size; i++)
    ((char *) buffer)[i] = memory[(address->address + i) % sizeof memory];
  return ompd_rc_ok;
}

static void
run (const struct gompd_machine *machine)
{
  static gompd_space_t space;
  static struct gompd_code code;
  struct gompd_cpu cpu
      = { .space = &space, .machine = machine, .code = &code };
  uint64_t registers[64];
  memset (&code, 0, sizeof code);
  memcpy (registers, memory, sizeof registers);
  gompd_set_registers (&cpu, UINT64_MAX, registers);
  machine->call_before (&cpu, START + 8);
  cpu.pc = START;
  for (int i = 0; i < MAX_STEPS && gompd_step (&cpu) != GOMPD_STEP_UNKNOWN;
       i++)
    if (cpu.store_count > GOMPD_MAX_ACCESSES
	|| cpu.load_count > GOMPD_MAX_ACCESSES)
      abort ();
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  gompd_callbacks.read_memory = read_memory;
  for (size_t i = 0; i < sizeof memory; i++)
    memory[i] = size > 0 ? data[i % size] : 0;
  run (&gompd_x86_64);
  run (&gompd_aarch64);
  return 0;
}
