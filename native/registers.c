/* The registers of a thread on x86-64 and AArch64.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "registers.h"
#include <elf.h>

const struct machine x86_64
    = { .code = EM_X86_64,
	.count = 17,
	.places = (const unsigned char[]){ 10, 12, 11, 5, 13, 14, 4, 19, 9, 8,
					   7, 6, 3, 2, 1, 0, 16 },
	.set_size = 27,
	.stack_pointer = 7,
	.flags = 49,
	.flags_place = 18,
	/* rbx, rbp, rsp, r12 to r15, and rip.  */
	.preserved = BIT (3) | BIT (6) | BIT (7) | (BIT (17) - BIT (12)) };

const struct machine aarch64
    = { .code = EM_AARCH64,
	.count = 33,
	.set_size = 34,
	.stack_pointer = 31,
	.flags = 33,
	.flags_place = 33,
	/* x19 to x29, sp and pc.  */
	.preserved = (BIT (30) - BIT (19)) | BIT (31) | BIT (32) };

const struct machine *
this_machine (void)
{
#if defined __x86_64__ && defined __LP64__
  return &x86_64;
#elif defined __aarch64__ && defined __LP64__
  return &aarch64;
#else
  return NULL;
#endif
}

void
unpack_registers (const struct machine *machine, const uint64_t *set,
		  struct registers *registers)
{
  *registers = (struct registers){ .known = (BIT (machine->count) - 1)
					    | BIT (machine->flags) };
  registers->values[machine->flags] = set[machine->flags_place];
  for (unsigned i = 0; i < machine->count; i++)
    registers->values[i] = set[machine->places ? machine->places[i] : i];
  if (machine->code == EM_X86_64)
    {
      registers->thread_pointer = set[X86_64_THREAD_POINTER];
      if (set[X86_64_SYSTEM_CALL] < INT32_MAX)
	registers->system_call = set[X86_64_SYSTEM_CALL] + 1;
    }
}
