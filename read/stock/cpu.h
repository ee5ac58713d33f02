/* A model of a processor, which runs a few of the runtime's instructions and
   changes nothing in the program.  It stops at any that it does not know.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_CPU_H
#define GOMPD_CPU_H

#include "read/memory.h"

/* What an instruction has done.  */
enum gompd_step
{
  GOMPD_STEP_UNKNOWN,
  GOMPD_STEP_NEXT,
  GOMPD_STEP_JUMP,
  /* A call to a function that the linker has chosen.  */
  GOMPD_STEP_CALL,
  /* A call through a pointer that the program has passed.  */
  GOMPD_STEP_CALL_BACK,
  GOMPD_STEP_RETURN,
  GOMPD_STEP_SYSTEM_CALL
};

struct gompd_cpu;

/* Registers are known by DWARF's numbers.  */
struct gompd_machine
{
  uint64_t elf_number;
  enum gompd_step (*step) (struct gompd_cpu *);
  /* The start of the call that returns to an address, or 0.  */
  ompd_addr_t (*call_before) (struct gompd_cpu *, ompd_addr_t);
  int sp, pc, first_argument;
  /* What a leaf function returns by, or GOMPD_NONE.  */
  int link;
  /* The register of the flags, and their bits in it.  */
  int flags, negative_bit, zero_bit, carry_bit, overflow_bit;
  /* The registers that a call preserves, as bits.  */
  uint64_t preserved;
  /* The futex call, and the registers of its number and its arguments.  */
  uint64_t futex;
  int call_number, call_arguments[4];
  /* A pthread_t is its thread's pointer.  */
  bool has_pthread_at_pointer;
};

extern const struct gompd_machine gompd_x86_64, gompd_aarch64;

/* Code that has been read.  A line's address is 0 while it holds none.  */
struct gompd_code
{
  struct gompd_code_line
  {
    ompd_addr_t address;
    bool is_whole;
    unsigned char bytes[256];
  } lines[64];
};

/* What is in a register that is not known.  No memory lies near it.  */
#define GOMPD_POISON UINT64_C (0xdead00000000beef)

#define GOMPD_MAX_ACCESSES 64

struct gompd_access
{
  ompd_addr_t address;
  unsigned width;
  uint64_t value;
};

struct gompd_cpu
{
  gompd_space_t *space;
  const struct gompd_machine *machine;
  struct gompd_code *code;
  uint64_t r[32];
  ompd_addr_t pc, thread_pointer;
  bool knows_flags, negative, zero, carry, overflow;
  /* Once this is not ok, nothing else here means anything.  */
  ompd_rc_t rc;
  /* If set, gives what is at an address in place of the program.  */
  bool (*invent) (const struct gompd_cpu *, ompd_addr_t, unsigned width,
		  uint64_t *value);
  const void *invention;
  /* Every store so far, and the first loads since LOAD_COUNT was 0.  */
  struct gompd_access stores[GOMPD_MAX_ACCESSES], loads[GOMPD_MAX_ACCESSES];
  unsigned store_count, load_count;
};

static inline uint64_t
gompd_low_bytes (uint64_t value, unsigned width)
{
  return width >= 8 ? value : value & ((UINT64_C (1) << 8 * width) - 1);
}

static inline bool
gompd_is_poison (uint64_t value)
{
  return value >> 48 == GOMPD_POISON >> 48;
}

extern void gompd_set_registers (struct gompd_cpu *, uint64_t known,
				 const uint64_t *registers);
extern enum gompd_step gompd_step (struct gompd_cpu *);

/* For the machines.  */
extern uint64_t gompd_fetch (struct gompd_cpu *, ompd_addr_t, unsigned width);
extern uint64_t gompd_load (struct gompd_cpu *, ompd_addr_t, unsigned width);
extern void gompd_store (struct gompd_cpu *, ompd_addr_t, unsigned width,
			 uint64_t);
extern uint64_t gompd_add_with_flags (struct gompd_cpu *, uint64_t, uint64_t,
				      bool carry, unsigned width);

#endif /* GOMPD_CPU_H */
