/* The instructions of AArch64 that libgomp's getters and waits are made of.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/cpu.h"

enum
{
  LINK = 30,
  SP = 31,
  PC = 32,
  PSTATE = 33
};

/* COUNT bits of the instruction IN, from bit LOW up.  */
#define BITS(low, count) ((in >> (low)) & ((UINT32_C (1) << (count)) - 1))
#define SIGNED_BITS(low, count) \
  ((int64_t) BITS (low, count)  \
   - ((int64_t) BITS (low + count - 1, 1) << count))

/* The usual places of its registers, and of the width of its operands.  */
#define RD BITS (0, 5)
#define RN BITS (5, 5)
#define RM BITS (16, 5)
#define WIDTH (BITS (31, 1) ? 8u : 4u)

/* In most places, register 31 is no stack pointer but always 0.  */

static uint64_t
get (const struct gompd_cpu *cpu, unsigned reg)
{
  return reg == SP ? 0 : cpu->r[reg];
}

static enum gompd_step
put (struct gompd_cpu *cpu, unsigned reg, unsigned width, uint64_t value)
{
  if (reg != SP)
    cpu->r[reg] = gompd_low_bytes (value, width);
  return GOMPD_STEP_NEXT;
}

static bool
holds (struct gompd_cpu *cpu, unsigned code)
{
  bool at_least = cpu->negative == cpu->overflow;
  const bool conditions[] = { cpu->zero,
			      cpu->carry,
			      cpu->negative,
			      cpu->overflow,
			      cpu->carry && !cpu->zero,
			      at_least,
			      at_least && !cpu->zero,
			      !(code & 1) };
  if (!cpu->knows_flags && cpu->rc == ompd_rc_ok)
    cpu->rc = ompd_rc_error;
  return conditions[code >> 1] != (code & 1);
}

static uint64_t
ones (unsigned count)
{
  return count >= 64 ? UINT64_MAX : (UINT64_C (1) << count) - 1;
}

static uint64_t
rotate (uint64_t value, unsigned by, unsigned bits)
{
  value &= ones (bits);
  by %= bits;
  return by ? (value >> by | value << (bits - by)) & ones (bits) : value;
}

static enum gompd_step
add (struct gompd_cpu *cpu, uint32_t in, uint64_t a, uint64_t b,
     bool may_set_sp)
{
  bool subtracts = BITS (30, 1);
  b = subtracts ? ~b : b;
  if (BITS (29, 1))
    return put (cpu, RD, 8,
		gompd_add_with_flags (cpu, a, b, subtracts, WIDTH));
  if (may_set_sp && RD == SP)
    cpu->r[SP] = a + b + subtracts;
  return put (cpu, RD, WIDTH, a + b + subtracts);
}

static enum gompd_step
logical (struct gompd_cpu *cpu, uint32_t in, uint64_t b)
{
  uint64_t a = get (cpu, RN);
  const uint64_t results[] = { a & b, a | b, a ^ b, a & b };
  if (BITS (29, 2) == 3)
    gompd_add_with_flags (cpu, a & b, 0, false, WIDTH);
  return put (cpu, RD, WIDTH, results[BITS (29, 2)]);
}

static enum gompd_step
logical_immediate (struct gompd_cpu *cpu, uint32_t in)
{
  unsigned size = BITS (22, 1) << 6 | (~BITS (10, 6) & 63);
  if (size < 2 || (RD == SP && BITS (29, 2) != 3))
    return GOMPD_STEP_UNKNOWN;
  size = 1u << (31 - __builtin_clz (size));
  uint64_t mask = rotate (ones (BITS (10, 6) % size + 1), BITS (16, 6), size);
  for (; size < 64; size *= 2)
    mask |= mask << size;
  return logical (cpu, in, mask);
}

static enum gompd_step
move_wide (struct gompd_cpu *cpu, uint32_t in)
{
  unsigned shift = 16 * BITS (21, 2);
  uint64_t value = (uint64_t) BITS (5, 16) << shift;
  if (BITS (29, 2) == 3)
    value |= get (cpu, RD) & ~(ones (16) << shift);
  return put (cpu, RD, WIDTH, BITS (29, 2) == 0 ? ~value : value);
}

/* Shifts and extensions are written as moves of a field of bits.  */

static enum gompd_step
move_field (struct gompd_cpu *cpu, uint32_t in)
{
  unsigned low = BITS (16, 6), high = BITS (10, 6), bits = 8 * WIDTH;
  if (BITS (29, 1) || low >= bits || high >= bits)
    return GOMPD_STEP_UNKNOWN;
  uint64_t field = get (cpu, RN) & ones (high + 1);
  uint64_t sign = !BITS (30, 1) && field >> high ? ~ones (high + 1) : 0;
  return put (cpu, RD, WIDTH,
	      high >= low
		  ? (field | sign) >> low | (sign ? ~ones (64 - low) : 0)
		  : (field | sign) << (bits - low));
}

static enum gompd_step
run_immediate (struct gompd_cpu *cpu, uint32_t in, ompd_addr_t here)
{
  int64_t distance = SIGNED_BITS (5, 19) * 4 + BITS (29, 2);
  switch (BITS (23, 3))
    {
    case 0:
    case 1:
      return put (cpu, RD, 8,
		  BITS (31, 1) ? (here & ~ones (12)) + distance * 4096
			       : here + distance);
    case 2:
      return add (cpu, in, cpu->r[RN], BITS (10, 12) << 12 * BITS (22, 1),
		  true);
    case 4:
      return logical_immediate (cpu, in);
    case 5:
      return move_wide (cpu, in);
    case 6:
      return move_field (cpu, in);
    default:
      return GOMPD_STEP_UNKNOWN;
    }
}

/* RM, cut and extended as the instruction's option says.  */

static uint64_t
extended (const struct gompd_cpu *cpu, uint32_t in)
{
  unsigned width = 1 << BITS (13, 2);
  return BITS (15, 1) ? (uint64_t) gompd_signed (get (cpu, RM), width)
		      : gompd_low_bytes (get (cpu, RM), width);
}

static enum gompd_step
compare_if (struct gompd_cpu *cpu, uint32_t in)
{
  uint64_t b = BITS (11, 1) ? RM : get (cpu, RM);
  if (holds (cpu, BITS (12, 4)))
    gompd_add_with_flags (cpu, get (cpu, RN), BITS (30, 1) ? ~b : b,
			  BITS (30, 1), WIDTH);
  else
    {
      cpu->negative = BITS (3, 1);
      cpu->zero = BITS (2, 1);
      cpu->carry = BITS (1, 1);
      cpu->overflow = BITS (0, 1);
    }
  return GOMPD_STEP_NEXT;
}

static enum gompd_step
run_registers (struct gompd_cpu *cpu, uint32_t in)
{
  uint64_t b = gompd_low_bytes (get (cpu, RM), WIDTH);
  uint64_t shifted = BITS (22, 1) ? b >> BITS (10, 6) : b << BITS (10, 6);
  if (BITS (23, 6) == 0x14)
    return logical (cpu, in, BITS (21, 1) ? ~shifted : shifted);
  if (BITS (23, 6) == 0x16)
    return BITS (21, 1) ? add (cpu, in, cpu->r[RN],
			       extended (cpu, in) << BITS (10, 3), true)
			: add (cpu, in, get (cpu, RN), shifted, false);
  if (BITS (21, 9) == 0x1d2)
    return compare_if (cpu, in);
  if (BITS (21, 9) == 0xd4)
    return put (cpu, RD, WIDTH,
		holds (cpu, BITS (12, 4))
		    ? get (cpu, RN)
		    : (BITS (30, 1) ? ~b : b) + BITS (10, 1));
  return GOMPD_STEP_UNKNOWN;
}

static enum gompd_step
jump (struct gompd_cpu *cpu, ompd_addr_t here, int64_t words, bool is_taken)
{
  cpu->pc = here + 4 * (is_taken ? words : 1);
  return GOMPD_STEP_JUMP;
}

static enum gompd_step
run_control (struct gompd_cpu *cpu, uint32_t in, ompd_addr_t here)
{
  uint64_t tested = get (cpu, RD);
  if (BITS (26, 5) == 5)
    {
      cpu->r[LINK] = BITS (31, 1) ? cpu->pc : cpu->r[LINK];
      jump (cpu, here, SIGNED_BITS (0, 26), true);
      return BITS (31, 1) ? GOMPD_STEP_CALL : GOMPD_STEP_JUMP;
    }
  if (BITS (24, 8) == 0x54)
    return jump (cpu, here, SIGNED_BITS (5, 19), holds (cpu, BITS (0, 4)));
  if (BITS (25, 6) == 0x1a)
    return jump (cpu, here, SIGNED_BITS (5, 19),
		 (gompd_low_bytes (tested, WIDTH) != 0) == BITS (24, 1));
  if (BITS (25, 6) == 0x1b)
    return jump (cpu, here, SIGNED_BITS (5, 14),
		 (tested >> (BITS (31, 1) << 5 | BITS (19, 5)) & 1)
		     == BITS (24, 1));
  if ((in & 0xff9ffc1f) == 0xd61f0000 && BITS (21, 2) != 3)
    {
      static const enum gompd_step kinds[]
	  = { GOMPD_STEP_JUMP, GOMPD_STEP_CALL_BACK, GOMPD_STEP_RETURN };
      cpu->pc = get (cpu, RN);
      cpu->r[LINK] = BITS (21, 2) == 1 ? here + 4 : cpu->r[LINK];
      return kinds[BITS (21, 2)];
    }
  if (in == 0xd4000001)
    return GOMPD_STEP_SYSTEM_CALL;
  if (BITS (5, 27) == 0xd53bd040 >> 5)
    return put (cpu, RD, 8, cpu->thread_pointer);

  /* Hints, among them those that sign return addresses, and barriers.  */
  return (in & 0xffffe01f) == 0xd503201f ? GOMPD_STEP_NEXT
					 : GOMPD_STEP_UNKNOWN;
}

/* With one thread, an exclusive store always succeeds.  */

static enum gompd_step
access_ordered (struct gompd_cpu *cpu, uint32_t in, unsigned width)
{
  ompd_addr_t address = cpu->r[RN];
  if (BITS (21, 1))
    {
      uint64_t old = gompd_load (cpu, address, width);
      if (old == gompd_low_bytes (get (cpu, RM), width))
	gompd_store (cpu, address, width, get (cpu, RD));
      return BITS (23, 1) ? put (cpu, RM, 8, old) : GOMPD_STEP_UNKNOWN;
    }
  if (BITS (22, 1))
    return put (cpu, RD, 8, gompd_load (cpu, address, width));
  gompd_store (cpu, address, width, get (cpu, RD));
  return BITS (23, 1) ? GOMPD_STEP_NEXT : put (cpu, RM, 4, 0);
}

static enum gompd_step
access_atomic (struct gompd_cpu *cpu, uint32_t in, unsigned width)
{
  const unsigned adding = 0, swapping = 8, loading = 12;
  unsigned operation = BITS (12, 4);
  uint64_t old = gompd_load (cpu, cpu->r[RN], width);
  if (operation == adding || operation == swapping)
    gompd_store (cpu, cpu->r[RN], width,
		 get (cpu, RM) + (operation == adding ? old : 0));
  else if (operation != loading)
    return GOMPD_STEP_UNKNOWN;
  return put (cpu, RD, 8, old);
}

/* The address RN + OFFSET.  MODE 1 adds afterwards; that and 3 update RN.  */

static ompd_addr_t
indexed (struct gompd_cpu *cpu, uint32_t in, int64_t offset, unsigned mode)
{
  ompd_addr_t address = cpu->r[RN] + (mode == 1 ? 0 : offset);
  cpu->r[RN] += mode & 1 ? offset : 0;
  return address;
}

static enum gompd_step
access_pair (struct gompd_cpu *cpu, uint32_t in)
{
  const unsigned registers[] = { RD, BITS (10, 5) };
  ompd_addr_t address
      = indexed (cpu, in, SIGNED_BITS (15, 7) * WIDTH, BITS (23, 2));
  for (unsigned i = 0; i < 2; i++, address += WIDTH)
    if (BITS (22, 1))
      put (cpu, registers[i], 8, gompd_load (cpu, address, WIDTH));
    else
      gompd_store (cpu, address, WIDTH, get (cpu, registers[i]));
  return BITS (30, 1) ? GOMPD_STEP_UNKNOWN : GOMPD_STEP_NEXT;
}

static enum gompd_step
run_access (struct gompd_cpu *cpu, uint32_t in)
{
  unsigned width = 1 << BITS (30, 2);
  ompd_addr_t address;
  if (BITS (24, 6) == 8)
    return access_ordered (cpu, in, width);
  if (BITS (25, 5) == 0x14)
    return access_pair (cpu, in);
  if (BITS (25, 5) != 0x1c)
    return GOMPD_STEP_UNKNOWN;

  if (BITS (24, 1))
    address = cpu->r[RN] + BITS (10, 12) * width;
  else if (!BITS (21, 1))
    address = indexed (cpu, in, SIGNED_BITS (12, 9), BITS (10, 2));
  else if (BITS (10, 2) == 2)
    address = cpu->r[RN] + extended (cpu, in) * (BITS (12, 1) ? width : 1);
  else
    return BITS (10, 2) ? GOMPD_STEP_UNKNOWN : access_atomic (cpu, in, width);

  if (BITS (22, 2) == 0)
    gompd_store (cpu, address, width, get (cpu, RD));
  else if (BITS (22, 2) == 1)
    put (cpu, RD, 8, gompd_load (cpu, address, width));
  /* At the full width, this is a prefetch.  */
  else if (width < 8)
    put (cpu, RD, BITS (22, 1) ? 4 : 8,
	 gompd_signed (gompd_load (cpu, address, width), width));
  return GOMPD_STEP_NEXT;
}

static enum gompd_step
step (struct gompd_cpu *cpu)
{
  ompd_addr_t here = cpu->pc;
  uint32_t in = gompd_fetch (cpu, here, 4);
  cpu->pc += 4;
  if (BITS (26, 3) == 4)
    return run_immediate (cpu, in, here);
  if (BITS (26, 3) == 5)
    return run_control (cpu, in, here);
  if (BITS (25, 3) == 5)
    return run_registers (cpu, in);
  return BITS (25, 3) == 4 ? run_access (cpu, in) : GOMPD_STEP_UNKNOWN;
}

static ompd_addr_t
call_before (struct gompd_cpu *cpu, ompd_addr_t end)
{
  uint32_t in = gompd_fetch (cpu, end - 4, 4);
  return BITS (26, 6) == 0x25 || (in & 0xfffffc1f) == 0xd63f0000 ? end - 4 : 0;
}

const struct gompd_machine gompd_aarch64
    = { .elf_number = 183,
	.step = step,
	.call_before = call_before,
	.sp = SP,
	.pc = PC,
	.first_argument = 0,
	.link = LINK,
	.flags = PSTATE,
	.negative_bit = 31,
	.zero_bit = 30,
	.carry_bit = 29,
	.overflow_bit = 28,
	.preserved = 0x7ff << 19,
	.futex = 98,
	.call_number = 8,
	.call_arguments = { 0, 1, 2, 3 } };
