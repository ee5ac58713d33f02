/* What the models of all processors share: memory, and the flags.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/cpu.h"
#include "snapshot/rows.h"

/* Take the REGISTERS whose bits are in KNOWN, and poison the others.  */

void
gompd_set_registers (struct gompd_cpu *cpu, uint64_t known,
		     const uint64_t *registers)
{
  const struct gompd_machine *machine = cpu->machine;
  if (registers == NULL)
    known = 0;
  for (size_t i = 0; i < COUNT_OF (cpu->r); i++)
    cpu->r[i] = known >> i & 1 ? registers[i] : GOMPD_POISON;
  cpu->pc = known >> machine->pc & 1 ? registers[machine->pc] : 0;

  cpu->knows_flags = known >> machine->flags & 1;
  uint64_t flags = cpu->knows_flags ? registers[machine->flags] : 0;
  cpu->negative = flags >> machine->negative_bit & 1;
  cpu->zero = flags >> machine->zero_bit & 1;
  cpu->carry = flags >> machine->carry_bit & 1;
  cpu->overflow = flags >> machine->overflow_bit & 1;
}

enum gompd_step
gompd_step (struct gompd_cpu *cpu)
{
  enum gompd_step step = cpu->machine->step (cpu);
  return cpu->rc == ompd_rc_ok ? step : GOMPD_STEP_UNKNOWN;
}

/* The byte of code at ADDRESS.  The whole line may not be there: a core has no
   code, and a file's ends where it will.  */

static unsigned char
fetch_byte (struct gompd_cpu *cpu, ompd_addr_t address)
{
  const size_t size = sizeof cpu->code->lines[0].bytes;
  ompd_addr_t start = address - address % size;
  struct gompd_code_line *line
      = &cpu->code->lines[address / size % COUNT_OF (cpu->code->lines)];
  if (line->address != start || start == 0)
    {
      ompd_rc_t rc = gompd_read (cpu->space, start, size, line->bytes);
      cpu->rc = gompd_is_fatal (rc) ? rc : ompd_rc_ok;
      line->address = gompd_is_fatal (rc) ? 0 : start;
      line->is_whole = rc == ompd_rc_ok;
    }
  if (!line->is_whole && cpu->rc == ompd_rc_ok)
    cpu->rc
	= gompd_read (cpu->space, address, 1, &line->bytes[address % size]);
  return line->bytes[address % size];
}

/* The WIDTH bytes of code at ADDRESS.  */

uint64_t
gompd_fetch (struct gompd_cpu *cpu, ompd_addr_t address, unsigned width)
{
  uint64_t value = 0;
  for (unsigned i = 0; i < width && cpu->rc == ompd_rc_ok; i++)
    value |= (uint64_t) fetch_byte (cpu, address + i) << 8 * i;
  return value;
}

uint64_t
gompd_load (struct gompd_cpu *cpu, ompd_addr_t address, unsigned width)
{
  uint64_t value = 0;
  unsigned char bytes[sizeof value];
  unsigned newer = cpu->store_count;
  while (newer > 0
	 && (cpu->stores[newer - 1].address >= address + width
	     || cpu->stores[newer - 1].address + cpu->stores[newer - 1].width
		    <= address))
    newer--;

  if (cpu->rc != ompd_rc_ok)
    return 0;
  if (newer > 0)
    {
      const struct gompd_access *store = &cpu->stores[newer - 1];
      if (store->address != address || store->width < width)
	cpu->rc = ompd_rc_error;
      value = store->value;
    }
  else if (cpu->invent == NULL || !cpu->invent (cpu, address, width, &value))
    {
      cpu->rc = gompd_read (cpu->space, address, width, bytes);
      if (cpu->rc == ompd_rc_ok)
	value = gompd_decode (cpu->space, bytes, width);
    }

  value = gompd_low_bytes (value, width);
  if (cpu->load_count < GOMPD_MAX_ACCESSES)
    cpu->loads[cpu->load_count++]
	= (struct gompd_access){ address, width, value };
  return value;
}

void
gompd_store (struct gompd_cpu *cpu, ompd_addr_t address, unsigned width,
	     uint64_t value)
{
  if (cpu->rc != ompd_rc_ok)
    return;

  /* A loop may store to the same place for ever.  */
  unsigned kept = 0;
  for (unsigned i = 0; i < cpu->store_count; i++)
    if (cpu->stores[i].address != address || cpu->stores[i].width != width)
      cpu->stores[kept++] = cpu->stores[i];
  cpu->store_count = kept;

  if (kept < GOMPD_MAX_ACCESSES)
    cpu->stores[cpu->store_count++]
	= (struct gompd_access){ address, width,
				 gompd_low_bytes (value, width) };
  else
    cpu->rc = ompd_rc_error;
}

/* Return A + B + CARRY in WIDTH bytes, and set the flags by it.  */

uint64_t
gompd_add_with_flags (struct gompd_cpu *cpu, uint64_t a, uint64_t b,
		      bool carry, unsigned width)
{
  unsigned top = 8 * width - 1;
  uint64_t sum = gompd_low_bytes (a + b + carry, width);
  cpu->knows_flags = true;
  cpu->negative = sum >> top & 1;
  cpu->zero = sum == 0;
  cpu->carry = ((a & b) | ((a | b) & ~sum)) >> top & 1;
  cpu->overflow = ((a ^ sum) & (b ^ sum)) >> top & 1;
  return sum;
}
