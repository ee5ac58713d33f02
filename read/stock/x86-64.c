/* The instructions of x86-64 that libgomp's getters and waits are made of.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/cpu.h"

enum
{
  RAX,
  RDX,
  RCX,
  RBX,
  RSI,
  RDI,
  RBP,
  RSP,
  R10 = 10,
  RIP = 16,
  RFLAGS = 49
};

enum operation
{
  ADD,
  OR,
  ADC,
  SBB,
  AND,
  SUB,
  XOR,
  CMP
};

/* A register or, if that is GOMPD_NONE, memory.  */
struct operand
{
  int reg;
  ompd_addr_t address;
};

struct instruction
{
  struct gompd_cpu *cpu;
  unsigned rex, width;
  bool in_thread, is_relative, is_unknown;
  /* From the ModRM byte.  GROUP tells apart the uses of one opcode.  */
  struct operand reg, rm;
  unsigned group;
};

static int64_t
immediate (struct instruction *in, unsigned width)
{
  in->cpu->pc += width;
  return gompd_signed (gompd_fetch (in->cpu, in->cpu->pc - width, width),
		       width);
}

/* The register with the three low bits of CODE, and REX's bit EXTENSION.  */

static struct operand
in_register (const struct instruction *in, unsigned code, unsigned extension)
{
  static const int low[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };
  code &= 7;
  return (struct operand){ in->rex & extension ? (int) code + 8 : low[code],
			   0 };
}

/* Read a ModRM byte and its address, which TRAILING bytes follow.  */

static void
decode_operands (struct instruction *in, unsigned trailing)
{
  const uint64_t *r = in->cpu->r;
  unsigned modrm = immediate (in, 1) & 0xff, mode = modrm >> 6, base = modrm;
  in->group = modrm >> 3 & 7;
  in->reg = in_register (in, in->group, 4);
  in->rm = in_register (in, modrm, 1);
  if (mode == 3)
    return;

  ompd_addr_t address = in->in_thread ? in->cpu->thread_pointer : 0;
  if ((modrm & 7) == 4)
    {
      base = immediate (in, 1) & 0xff;
      int index = in_register (in, base >> 3, 2).reg;
      address += index == RSP ? 0 : r[index] << (base >> 6);
    }
  bool has_base = mode != 0 || (base & 7) != 5;
  address += has_base ? r[in_register (in, base, 1).reg] : 0;
  address += immediate (in, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
  in->is_relative = !has_base && (modrm & 7) == 5;
  address += in->is_relative ? in->cpu->pc + trailing : 0;
  in->rm = (struct operand){ GOMPD_NONE, address };
}

/* Without REX, the codes of four registers stand for AH and its like.  */

static void
refuse_high_byte (struct instruction *in, struct operand at, unsigned width)
{
  in->is_unknown |= width == 1 && in->rex == 0 && at.reg >= RSI;
}

static uint64_t
get (struct instruction *in, struct operand at, unsigned width)
{
  if (at.reg == GOMPD_NONE)
    return gompd_load (in->cpu, at.address, width);
  refuse_high_byte (in, at, width);
  return gompd_low_bytes (in->cpu->r[at.reg], width);
}

static void
put (struct instruction *in, struct operand at, uint64_t value)
{
  value = gompd_low_bytes (value, in->width);
  if (at.reg == GOMPD_NONE)
    {
      gompd_store (in->cpu, at.address, in->width, value);
      return;
    }
  refuse_high_byte (in, at, in->width);
  uint64_t *r = &in->cpu->r[at.reg];
  *r = in->width >= 4 ? value : *r - gompd_low_bytes (*r, in->width) + value;
}

static uint64_t
compute (struct instruction *in, enum operation operation, uint64_t a,
	 uint64_t b)
{
  struct gompd_cpu *cpu = in->cpu;
  in->is_unknown |= operation == ADC || operation == SBB;
  if (operation == ADD)
    return gompd_add_with_flags (cpu, a, b, false, in->width);
  if (operation == SUB || operation == CMP)
    {
      uint64_t result = gompd_add_with_flags (cpu, a, ~b, true, in->width);
      cpu->carry = !cpu->carry;
      return result;
    }
  a = operation == OR ? a | b : operation == AND ? a & b : a ^ b;
  return gompd_add_with_flags (cpu, a, 0, false, in->width);
}

static void
apply (struct instruction *in, enum operation operation, struct operand to,
       uint64_t value)
{
  value = compute (in, operation, get (in, to, in->width), value);
  if (operation != CMP)
    put (in, to, value);
}

/* Does the condition in the low four bits of CODE hold?  */

static bool
holds (struct instruction *in, unsigned code)
{
  const struct gompd_cpu *cpu = in->cpu;
  bool less = cpu->negative != cpu->overflow;
  const bool conditions[]
      = { cpu->overflow, cpu->carry, cpu->zero, cpu->carry || cpu->zero,
	  cpu->negative, false,	     less,	less || cpu->zero };
  /* The sixth is parity.  */
  in->is_unknown |= !cpu->knows_flags || (code >> 1 & 7) == 5;
  return conditions[code >> 1 & 7] != (code & 1);
}

static enum gompd_step
jump (struct instruction *in, unsigned width, bool is_taken)
{
  int64_t distance = immediate (in, width);
  in->cpu->pc += is_taken ? distance : 0;
  return GOMPD_STEP_JUMP;
}

static void
push (struct gompd_cpu *cpu, uint64_t value)
{
  gompd_store (cpu, cpu->r[RSP] -= 8, 8, value);
}

static uint64_t
pop (struct gompd_cpu *cpu)
{
  cpu->r[RSP] += 8;
  return gompd_load (cpu, cpu->r[RSP] - 8, 8);
}

static void
exchange (struct instruction *in, unsigned opcode)
{
  const struct operand rax = { RAX, 0 };
  decode_operands (in, 0);
  uint64_t old = get (in, in->rm, in->width);
  uint64_t offered = get (in, in->reg, in->width);
  if (opcode == 0xb1)
    {
      bool is_same = compute (in, CMP, get (in, rax, in->width), old) == 0;
      put (in, is_same ? in->rm : rax, is_same ? offered : old);
      return;
    }
  put (in, in->reg, old);
  put (in, in->rm, opcode == 0xc1 ? compute (in, ADD, old, offered) : offered);
}

/* What follows the byte 0x0f.  */

static enum gompd_step
run_extended (struct instruction *in)
{
  unsigned opcode = immediate (in, 1) & 0xff;
  if (opcode == 0x05)
    return GOMPD_STEP_SYSTEM_CALL;
  if (opcode >> 4 == 8)
    return jump (in, 4, holds (in, opcode));
  if (opcode == 0xb1 || opcode == 0xc1)
    {
      exchange (in, opcode);
      return GOMPD_STEP_NEXT;
    }

  decode_operands (in, 0);
  unsigned narrow = 1 + (opcode & 1);
  if (opcode >> 4 == 4)
    put (in, in->reg,
	 get (in, holds (in, opcode) ? in->rm : in->reg, in->width));
  else if (opcode >> 4 == 9)
    {
      in->width = 1;
      put (in, in->rm, holds (in, opcode));
    }
  else if (opcode == 0xb6 || opcode == 0xb7)
    put (in, in->reg, get (in, in->rm, narrow));
  else if (opcode == 0xbe || opcode == 0xbf)
    put (in, in->reg, gompd_signed (get (in, in->rm, narrow), narrow));
  /* These leave endbr64, long nops and fences.  */
  else if (opcode != 0x1e && opcode != 0x1f
	   && (opcode != 0xae || in->rm.reg == GOMPD_NONE || in->group < 5))
    return GOMPD_STEP_UNKNOWN;
  return GOMPD_STEP_NEXT;
}

/* The opcode 0xff.  */

static enum gompd_step
run_indirect (struct instruction *in)
{
  struct gompd_cpu *cpu = in->cpu;
  decode_operands (in, 0);
  if (in->group <= 1)
    {
      bool carry = cpu->carry;
      apply (in, in->group ? SUB : ADD, in->rm, 1);
      cpu->carry = carry;
      return GOMPD_STEP_NEXT;
    }
  if (in->group != 2 && in->group != 4)
    return GOMPD_STEP_UNKNOWN;

  ompd_addr_t target = get (in, in->rm, 8);
  if (in->group == 2)
    push (cpu, cpu->pc);
  cpu->pc = target;
  return in->group == 4	   ? GOMPD_STEP_JUMP
	 : in->is_relative ? GOMPD_STEP_CALL
			   : GOMPD_STEP_CALL_BACK;
}

/* The opcodes whose lowest bit chooses between a byte and a word.  */

static enum gompd_step
run_sized (struct instruction *in, unsigned opcode)
{
  const struct operand rax = { RAX, 0 };
  in->width = opcode & 1 ? in->width : 1;
  unsigned size = in->width > 4 ? 4 : in->width;
  if (opcode < 0x40 && (opcode & 6) == 4)
    apply (in, opcode >> 3, rax, immediate (in, size));
  else if (opcode < 0x40 && (opcode & 4) == 0)
    {
      decode_operands (in, 0);
      apply (in, opcode >> 3, opcode & 2 ? in->reg : in->rm,
	     get (in, opcode & 2 ? in->rm : in->reg, in->width));
    }
  else
    switch (opcode & ~1)
      {
      case 0x80:
      case 0x82:
	size = opcode == 0x81 ? size : 1;
	decode_operands (in, size);
	apply (in, in->group, in->rm, immediate (in, size));
	break;
      case 0x84:
	decode_operands (in, 0);
	compute (in, AND, get (in, in->rm, in->width),
		 get (in, in->reg, in->width));
	break;
      case 0x86:
	exchange (in, opcode);
	break;
      case 0x88:
	decode_operands (in, 0);
	put (in, in->rm, get (in, in->reg, in->width));
	break;
      case 0x8a:
	decode_operands (in, 0);
	put (in, in->reg, get (in, in->rm, in->width));
	break;
      case 0xa8:
	compute (in, AND, get (in, rax, in->width), immediate (in, size));
	break;
      case 0xc6:
	decode_operands (in, size);
	put (in, in->rm, immediate (in, size));
	break;
      case 0xf6:
	decode_operands (in, size);
	in->is_unknown |= in->group != 0;
	compute (in, AND, get (in, in->rm, in->width), immediate (in, size));
	break;
      default:
	return GOMPD_STEP_UNKNOWN;
      }
  return GOMPD_STEP_NEXT;
}

static enum gompd_step
run (struct instruction *in, unsigned opcode)
{
  struct gompd_cpu *cpu = in->cpu;
  struct operand named = in_register (in, opcode, 1);
  int64_t distance;
  switch (opcode)
    {
    case 0x0f:
      return run_extended (in);
    case 0x50 ... 0x57:
      push (cpu, cpu->r[named.reg]);
      return GOMPD_STEP_NEXT;
    case 0x58 ... 0x5f:
      cpu->r[named.reg] = pop (cpu);
      return GOMPD_STEP_NEXT;
    case 0x63:
      decode_operands (in, 0);
      put (in, in->reg, gompd_signed (get (in, in->rm, 4), 4));
      return GOMPD_STEP_NEXT;
    case 0x70 ... 0x7f:
      return jump (in, 1, holds (in, opcode));
    case 0x8d:
      decode_operands (in, 0);
      put (in, in->reg, in->rm.address);
      return GOMPD_STEP_NEXT;
    case 0x90:
      return named.reg == RAX ? GOMPD_STEP_NEXT : GOMPD_STEP_UNKNOWN;
    case 0xb8 ... 0xbf:
      put (in, named, immediate (in, in->width));
      return GOMPD_STEP_NEXT;
    case 0xc3:
      cpu->pc = pop (cpu);
      return GOMPD_STEP_RETURN;
    case 0xc9:
      cpu->r[RSP] = cpu->r[RBP];
      cpu->r[RBP] = pop (cpu);
      return GOMPD_STEP_NEXT;
    case 0xe8:
      distance = immediate (in, 4);
      push (cpu, cpu->pc);
      cpu->pc += distance;
      return GOMPD_STEP_CALL;
    case 0xe9:
    case 0xeb:
      return jump (in, opcode == 0xe9 ? 4 : 1, true);
    case 0xff:
      return run_indirect (in);
    default:
      return run_sized (in, opcode);
    }
}

#define MAX_PREFIXES 14

static enum gompd_step
step (struct gompd_cpu *cpu)
{
  struct instruction in = { .cpu = cpu, .width = 4 };
  for (int i = 0; i <= MAX_PREFIXES; i++)
    {
      unsigned byte = immediate (&in, 1) & 0xff;
      if (byte >> 4 == 4)
	in.rex = byte;
      else if (byte == 0x64)
	in.in_thread = true;
      else if (byte == 0x66)
	in.width = 2;
      /* With one thread, lock means nothing; pause is a nop with 0xf3.  */
      else if (byte != 0x2e && byte != 0x3e && byte != 0xf0 && byte != 0xf2
	       && byte != 0xf3)
	{
	  in.width = in.rex & 8 ? 8 : in.width;
	  enum gompd_step done = run (&in, byte);
	  return in.is_unknown ? GOMPD_STEP_UNKNOWN : done;
	}
    }
  return GOMPD_STEP_UNKNOWN;
}

/* Is the call at START, with any REX prefix, an indirect one up to END?  */

static bool
is_indirect_call (struct gompd_cpu *cpu, ompd_addr_t start, ompd_addr_t end)
{
  struct instruction in = { .cpu = cpu };
  if (gompd_fetch (cpu, start, 1) != 0xff)
    return false;
  cpu->pc = start + 1;
  decode_operands (&in, 0);
  return in.group == 2 && cpu->pc == end;
}

/* Instructions cannot be read backwards with certainty.  The last byte of a
   near distance is 0 or 0xff, which no short indirect call ends in.  */

static ompd_addr_t
call_before (struct gompd_cpu *cpu, ompd_addr_t end)
{
  uint64_t last = gompd_fetch (cpu, end - 1, 1);
  bool may_be_direct = gompd_fetch (cpu, end - 5, 1) == 0xe8;
  if (may_be_direct && (last == 0 || last == 0xff))
    return end - 5;
  for (ompd_addr_t start = end - 2; start >= end - 7; start--)
    if (is_indirect_call (cpu, start, end))
      return start - (gompd_fetch (cpu, start - 1, 1) == 0x41);
  return may_be_direct ? end - 5 : 0;
}

const struct gompd_machine gompd_x86_64
    = { .elf_number = 62,
	.step = step,
	.call_before = call_before,
	.sp = RSP,
	.pc = RIP,
	.first_argument = RDI,
	.link = GOMPD_NONE,
	.flags = RFLAGS,
	.negative_bit = 7,
	.zero_bit = 6,
	.carry_bit = 0,
	.overflow_bit = 11,
	.preserved = 1 << RBX | 1 << RBP | 0xf << 12,
	.futex = 202,
	.call_number = RAX,
	.call_arguments = { RDI, RSI, RDX, R10 },
	.has_pthread_at_pointer = true };
