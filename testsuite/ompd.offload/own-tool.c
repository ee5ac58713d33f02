/* OMPD callbacks for a program that looks at itself and at its emulated GPU.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "own-tool.h"
#include "image.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

long own_blocks, own_stray_reads, own_failing_read;

static ompd_rc_t
allocate (ompd_size_t size, void **block)
{
  own_blocks++;
  *block = malloc (size);
  return ompd_rc_ok;
}

static ompd_rc_t
release (void *block)
{
  own_blocks--;
  free (block);
  return ompd_rc_ok;
}

static ompd_rc_t
get_sizes (ompd_address_space_context_t *context,
	   ompd_device_type_sizes_t *sizes)
{
  (void) context;
  *sizes = (ompd_device_type_sizes_t){ 1, 2, 4, 8, 8, 8 };
  return ompd_rc_ok;
}

static ompd_rc_t
look_up (ompd_address_space_context_t *context, ompd_thread_context_t *thread,
	 const char *name, ompd_address_t *where, const char *file)
{
  (void) thread;
  (void) file;
  int is_device_symbol = strcmp (name, "gompd_device_layout") == 0;
  if (context->is_plain || is_device_symbol != (context->global != 0))
    return ompd_rc_error;
  *where = (ompd_address_t){ context->global,
			     (uintptr_t) dlsym (RTLD_DEFAULT, name) };
  return ompd_rc_ok;
}

/* A thread's context is its block's shared memory.  */

static ompd_rc_t
get_thread (ompd_address_space_context_t *context, ompd_thread_id_t kind,
	    ompd_size_t size, const void *id, ompd_thread_context_t **thread)
{
  const ompd_cudathread_coord_t *coord = id;
  if (!context->global || kind != OMPD_THREAD_ID_CUDALOGICAL
      || size != sizeof *coord)
    return ompd_rc_bad_input;
  *thread = (void *) gpu_find_shared (coord->gridId, coord->blockIdx.x);
  return *thread ? ompd_rc_ok : ompd_rc_unavailable;
}

static ompd_rc_t
read_memory (ompd_address_space_context_t *context,
	     ompd_thread_context_t *thread, const ompd_address_t *where,
	     ompd_size_t size, void *buffer)
{
  if (where->segment != (thread ? context->shared : context->global)
      || (thread && where->address + size > GPU_SHARED_SIZE))
    {
      own_stray_reads++;
      return ompd_rc_error;
    }
  if (own_failing_read > 0 && --own_failing_read == 0)
    return ompd_rc_device_read_error;

  struct iovec to = { buffer, size };
  struct iovec from = { (void *) ((uintptr_t) thread + where->address), size };
  return process_vm_readv (getpid (), &to, 1, &from, 1, 0) == (ssize_t) size
	     ? ompd_rc_ok
	     : ompd_rc_error;
}

static ompd_rc_t
convert (ompd_address_space_context_t *context, const void *input,
	 ompd_size_t size, ompd_size_t count, void *output)
{
  (void) context;
  memcpy (output, input, size * count);
  return ompd_rc_ok;
}

const ompd_callbacks_t own_callbacks
    = { .alloc_memory = allocate,
	.free_memory = release,
	.sizeof_type = get_sizes,
	.symbol_addr_lookup = look_up,
	.read_memory = read_memory,
	.device_to_host = convert,
	.get_thread_context_for_thread_id = get_thread };
