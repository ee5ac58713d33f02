/* Reading the program's memory through the tool's callbacks.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/memory.h"
#include <string.h>

/* Copy SIZE bytes at ADDRESS into BUFFER.  */

ompd_rc_t
gompd_read (gompd_space_t *space, ompd_addr_t address, size_t size,
	    void *buffer)
{
  /* Some tools do not survive a read of unmapped memory, so spare them what
     is plainly a member of a null pointer, or wraps around.  */
  CHECK_SOUND (address >= 4096 && address + size > address);

  ompd_address_t where = { space->segment, address };
  return gompd_read_at (space, NULL, where, size, buffer);
}

/* Likewise at WHERE, which THREAD sees if that is not null.  */

ompd_rc_t
gompd_read_at (gompd_space_t *space, ompd_thread_context_t *thread,
	       ompd_address_t where, size_t size, void *buffer)
{
  ompd_rc_t rc = gompd_callbacks.read_memory (space->context, thread, &where,
					      size, buffer);
  if (rc == ompd_rc_ok || rc == ompd_rc_error
      || rc == ompd_rc_device_read_error)
    return rc;
  return ompd_rc_callback_error;
}

/* Give the address of the symbol NAME in *ADDRESS, or 0 if there is none.  */

ompd_rc_t
gompd_find_symbol (gompd_space_t *space, const char *name,
		   ompd_addr_t *address)
{
  ompd_address_t found = { ompd_segment_none, 0 };
  ompd_rc_t rc = gompd_callbacks.symbol_addr_lookup (space->context, NULL,
						     name, &found, NULL);
  if (rc != ompd_rc_ok && rc != ompd_rc_error)
    return ompd_rc_callback_error;

  /* Some tools tell of a missing symbol by its address alone.  */
  *address
      = rc == ompd_rc_ok && found.address != UINT64_MAX ? found.address : 0;
  return ompd_rc_ok;
}

/* The number that the program stores as the WIDTH BYTES.  */

uint64_t
gompd_decode (const gompd_space_t *space, const void *bytes, unsigned width)
{
  const unsigned char *byte = bytes;
  uint64_t value = 0;
  for (unsigned i = 0; i < width; i++)
    value = value << 8 | byte[space->layout.big_endian ? i : width - 1 - i];
  return value;
}

int64_t
gompd_signed (uint64_t value, unsigned width)
{
  if (width == 0 || width >= sizeof value)
    return value;
  uint64_t sign = UINT64_C (1) << (8 * width - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

ompd_rc_t
gompd_read_number (gompd_space_t *space, ompd_addr_t address, unsigned width,
		   uint64_t *value)
{
  unsigned char bytes[sizeof *value];
  CHECK_SOUND (width > 0 && width <= sizeof bytes);
  CHECK_SOUND (address % width == 0
	       || address % space->layout.pointer_size == 0);
  CHECK_RET (gompd_read (space, address, width, bytes));
  *value = gompd_decode (space, bytes, width);
  return ompd_rc_ok;
}

/* Read the field or, if BASE is 0, the variable that ENTRY describes.  */

ompd_rc_t
gompd_read_entry (gompd_space_t *space, ompd_addr_t base,
		  const struct gompd_entry *entry, uint64_t *value)
{
  if (!entry->present)
    return space->source != NULL ? ompd_rc_unavailable : ompd_rc_error;
  return gompd_read_number (space, base + entry->value, entry->width, value);
}

ompd_rc_t
gompd_read_struct (gompd_space_t *space, ompd_addr_t address, uint64_t size,
		   struct gompd_struct *copy)
{
  CHECK_SOUND (size <= GOMPD_MAX_STRUCT
	       && address % space->layout.pointer_size == 0);
  copy->space = space;
  memset (copy->bytes + size, 0, sizeof (uint64_t));
  return gompd_read (space, address, size, copy->bytes);
}
