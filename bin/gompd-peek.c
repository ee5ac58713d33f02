/* Run libgompd's analysis on a process without stopping it, for jobs/peek.py.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* What is read may change meanwhile, so the result is a hint and no proof.
   The caller has loaded libgompd.  */

#define _FILE_OFFSET_BITS 64
#include "gompd.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define API_VERSION 202411

struct _ompd_aspace_cont
{
  /* The process's /proc/PID/mem.  */
  int memory;
  ompd_addr_t layout;
};

static ompd_rc_t
allocate (ompd_size_t size, void **block)
{
  *block = malloc (size != 0 ? size : 1);
  return *block != NULL ? ompd_rc_ok : ompd_rc_nomem;
}

static ompd_rc_t
release (void *block)
{
  free (block);
  return ompd_rc_ok;
}

#define UNUSED __attribute__ ((unused))

static ompd_rc_t
type_sizes (ompd_address_space_context_t *process UNUSED,
	    ompd_device_type_sizes_t *sizes)
{
  *sizes = (ompd_device_type_sizes_t){ sizeof (char),	   sizeof (short),
				       sizeof (int),	   sizeof (long),
				       sizeof (long long), sizeof (void *) };
  return ompd_rc_ok;
}

static ompd_rc_t
look_up (ompd_address_space_context_t *process,
	 ompd_thread_context_t *thread UNUSED, const char *name,
	 ompd_address_t *address, const char *file UNUSED)
{
  *address = (ompd_address_t){ .address = process->layout };
  return strcmp (name, "gompd_layout") == 0 ? ompd_rc_ok : ompd_rc_error;
}

static ompd_rc_t
read_memory (ompd_address_space_context_t *process,
	     ompd_thread_context_t *thread UNUSED,
	     const ompd_address_t *address, ompd_size_t size, void *buffer)
{
  ssize_t count = pread (process->memory, buffer, size, address->address);
  return count == (ssize_t) size ? ompd_rc_ok : ompd_rc_error;
}

static ompd_rc_t
convert (ompd_address_space_context_t *process UNUSED, const void *input,
	 ompd_size_t unit, ompd_size_t count, void *output)
{
  memmove (output, input, unit * count);
  return ompd_rc_ok;
}

static const ompd_callbacks_t callbacks = { .alloc_memory = allocate,
					    .free_memory = release,
					    .sizeof_type = type_sizes,
					    .symbol_addr_lookup = look_up,
					    .read_memory = read_memory,
					    .device_to_host = convert };

static __attribute__ ((constructor)) void
start (void)
{
  ompd_initialize (API_VERSION, &callbacks);
}

/* Return the lowest LWP that SNAPSHOT shows as stuck, or 0.  */

static int64_t
first_stuck (gompd_snapshot_t *snapshot)
{
  const void *rows;
  ompd_size_t count, stride;
  if (gompd_get_table (snapshot, gompd_table_threads, &rows, &count, &stride)
      != ompd_rc_ok)
    return 0;
  uint64_t lowest = 0;
  for (ompd_size_t i = 0; i < count; i++)
    {
      const gompd_thread_row_t *row
	  = (const void *) ((const char *) rows + i * stride);
      if ((row->flags & GOMPD_THREAD_STUCK)
	  && (lowest == 0 || row->lwp < lowest))
	lowest = row->lwp;
    }
  return lowest;
}

/* Read the runtime whose table is at LAYOUT in the file MEMORY.  The process
   has the COUNT threads in LWPS.  Return one that seems stuck, 0 if none does,
   or -1 if no runtime is there.  */

int64_t
gompd_peek (int memory, uint64_t layout, const uint64_t *lwps, size_t count)
{
  ompd_address_space_context_t process = { memory, layout };
  ompd_address_space_handle_t *space;
  if (ompd_process_initialize (&process, &space) != ompd_rc_ok)
    return -1;

  int64_t stuck = 0;
  gompd_native_thread_t *threads = calloc (count, sizeof *threads);
  if (threads != NULL)
    {
      for (size_t i = 0; i < count; i++)
	threads[i].lwp = lwps[i];
      gompd_request_t request = { .size = sizeof request,
				  .flags = GOMPD_REQUEST_FINDINGS,
				  .thread_count = count,
				  .threads = threads };
      gompd_snapshot_t *snapshot;
      if (gompd_take_snapshot (space, &request, &snapshot) == ompd_rc_ok)
	{
	  stuck = first_stuck (snapshot);
	  gompd_rel_snapshot (snapshot);
	}
    }
  free (threads);
  ompd_rel_address_space_handle (space);
  return stuck;
}
