/* The OMPD callbacks of the test tools.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "callbacks.h"
#include "report.h"
#include <stdlib.h>
#include <string.h>

/* Fills memory that the library must not rely on.  */
#define JUNK 0xa5

/* Goes before each block.  It also makes a plain free of the block abort.  */
struct header
{
  size_t size;
  uint64_t mark;
};
#define LIVE UINT64_C (0x6b636f6c62657669)

struct usage usage;

/* Count a call, and tell whether it is the one to fail.  */

static bool
must_fail (void)
{
  return ++usage.calls == usage.failing_call;
}

static ompd_rc_t
alloc_memory (ompd_size_t size, void **block)
{
  if (must_fail ())
    return usage.failure;
  struct header *header
      = size < SIZE_MAX / 2 ? malloc (sizeof *header + size) : NULL;
  if (!expect (header != NULL, "the library wants %" PRIu64 " bytes", size))
    return ompd_rc_nomem;
  *header = (struct header){ size, LIVE };
  *block = memset (header + 1, JUNK, size);
  usage.blocks++;
  usage.bytes += size;
  if (usage.peak_bytes < usage.bytes)
    usage.peak_bytes = usage.bytes;
  return ompd_rc_ok;
}

static ompd_rc_t
free_memory (void *block)
{
  if (block == NULL || ((struct header *) block)[-1].mark != LIVE)
    {
      expect (false, "%p is freed, but is no block", block);
      return ompd_rc_bad_input;
    }
  struct header *header = (struct header *) block - 1;
  usage.blocks--;
  usage.bytes -= header->size;
  explicit_bzero (header, sizeof *header + header->size);
  free (header);
  return ompd_rc_ok;
}

void
free_block (const void *block)
{
  free_memory ((void *) block);
}

static ompd_rc_t
sizeof_type (target_t *, ompd_device_type_sizes_t *sizes)
{
  if (must_fail ())
    return usage.failure;
  *sizes = (ompd_device_type_sizes_t){ 1, 2, 4, 8, 8, 8 };
  return ompd_rc_ok;
}

static ompd_rc_t
symbol_addr_lookup (target_t *target, ompd_thread_context_t *,
		    const char *name, ompd_address_t *address, const char *)
{
  usage.look_ups++;
  if (must_fail ())
    return usage.failure;
  *address
      = (ompd_address_t){ ompd_segment_none, target->look_up (target, name) };
  return address->address != 0 ? ompd_rc_ok : ompd_rc_error;
}

static ompd_rc_t
read_memory (target_t *target, ompd_thread_context_t *,
	     const ompd_address_t *address, ompd_size_t size, void *buffer)
{
  usage.reads++;
  bool fails = must_fail ();
  if (!fails && target->read (target, address->address, size, buffer))
    return ompd_rc_ok;
  memset (buffer, JUNK, size);
  return fails ? usage.failure : ompd_rc_error;
}

static ompd_rc_t
read_string (target_t *target, ompd_thread_context_t *,
	     const ompd_address_t *address, ompd_size_t size, void *buffer)
{
  usage.reads++;
  if (must_fail ())
    return usage.failure;
  char *text = buffer;
  for (size_t i = 0; i < size; i++)
    if (!target->read (target, address->address + i, 1, &text[i]))
      return ompd_rc_error;
    else if (text[i] == '\0')
      return ompd_rc_ok;
  return ompd_rc_incomplete;
}

static ompd_rc_t
write_memory (target_t *, ompd_thread_context_t *, const ompd_address_t *,
	      ompd_size_t, const void *)
{
  expect (false, "the library writes to the program");
  return ompd_rc_error;
}

static ompd_rc_t
convert (target_t *, const void *input, ompd_size_t size, ompd_size_t count,
	 void *output)
{
  if (must_fail ())
    return usage.failure;
  memmove (output, input, size * count);
  return ompd_rc_ok;
}

/* Without thread contexts, thread-local data is out of reach, as it is for
   a debugger that lacks libthread_db.  */

static ompd_rc_t
get_thread_context (target_t *, ompd_thread_id_t, ompd_size_t, const void *,
		    ompd_thread_context_t **)
{
  return ompd_rc_unsupported;
}

const ompd_callbacks_t callbacks = {
  .alloc_memory = alloc_memory,
  .free_memory = free_memory,
  .sizeof_type = sizeof_type,
  .symbol_addr_lookup = symbol_addr_lookup,
  .read_memory = read_memory,
  .write_memory = write_memory,
  .read_string = read_string,
  .device_to_host = convert,
  .host_to_device = convert,
  .get_thread_context_for_thread_id = get_thread_context,
};
