/* The address spaces of devices, and the ids of their threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-device.h"
#include "read/records/device-rows.h"
#include "read/records/layout.h"
#include "read/records/threads.h"

#include <string.h>

/* Give in *NUMBER the initialized device of HOST that has KIND and ID.  */

static ompd_rc_t
match_device (gompd_space_t *host, ompd_device_t kind, uint64_t id,
	      int64_t *number)
{
  struct gompd_struct runtime;
  CHECK_RET (GET_STRUCT (host, VARIABLE (host, gompd_runtime)->value,
			 gompd_runtime, &runtime));
  uint64_t count = FIELD (&runtime, gompd_runtime, device_count);
  CHECK_SOUND (count <= GOMPD_MAX_DEVICES);

  /* A plugin that does not tell its contexts leaves their ids 0.  */
  if (kind == OMPD_DEVICE_KIND_CUDA && id == 0)
    return ompd_rc_unavailable;
  for (uint64_t i = 0; i < count; i++)
    {
      gompd_device_row_t row = { 0 };
      ompd_addr_t root;
      CHECK_RET (gompd_read_device (
	  host, FIELD (&runtime, gompd_runtime, devices), i, &row, &root));
      if (row.state == gompd_device_initialized && row.kind == kind
	  && row.id == id)
	{
	  *number = i;
	  return ompd_rc_ok;
	}
    }
  return ompd_rc_unavailable;
}

/* Make SPACE that of a device of KIND.  */

static ompd_rc_t
open_device (gompd_space_t *space, ompd_device_t kind)
{
  bool is_cuda = kind == OMPD_DEVICE_KIND_CUDA;
  CHECK_RET (gompd_alloc (1, sizeof *space->device, &space->device));
  space->segment
      = is_cuda ? OMPD_SEGMENT_CUDA_PTX_GLOBAL : GOMPD_SEGMENT_AMDGCN_GLOBAL;
  space->code_segment
      = is_cuda ? OMPD_SEGMENT_CUDA_PTX_CODE : GOMPD_SEGMENT_AMDGCN_GLOBAL;
  space->device->block_segment
      = is_cuda ? OMPD_SEGMENT_CUDA_PTX_SHARED : GOMPD_SEGMENT_AMDGCN_LOCAL;
  CHECK_RET (gompd_load_layout (space));
  return gompd_new_registry (space);
}

ompd_rc_t
ompd_device_initialize (ompd_address_space_handle_t *host_handle,
			ompd_address_space_context_t *device_context,
			ompd_device_t kind, ompd_size_t sizeof_id, void *id,
			ompd_address_space_handle_t **device_handle)
{
  CHECK (host_handle, device_context, id, device_handle);
  if (kind != OMPD_DEVICE_KIND_CUDA && kind != GOMPD_DEVICE_KIND_AMDGCN)
    return ompd_rc_unsupported;
  uint64_t wanted;
  if (sizeof_id != sizeof wanted || host_handle->device != NULL)
    return ompd_rc_bad_input;
  if (gompd_callbacks.get_thread_context_for_thread_id == NULL)
    return ompd_rc_callback_error;

  int64_t number;
  memcpy (&wanted, id, sizeof wanted);
  CHECK_RET (match_device (host_handle, kind, wanted, &number));

  gompd_space_t *space;
  CHECK_RET (
      gompd_new_handle (NULL, GOMPD_SPACE_HANDLE, sizeof *space, &space));
  space->base.space = space;
  space->context = device_context;
  ompd_rc_t rc = open_device (space, kind);
  if (rc != ompd_rc_ok)
    {
      gompd_free (space->device);
      gompd_free (space);
      return rc;
    }
  space->device->host = host_handle;
  space->device->number = number;
  space->next_device = host_handle->next_device;
  *device_handle = host_handle->next_device = space;
  return ompd_rc_ok;
}

/* SPACE is being released.  A tool may release a host before its devices.  */

void
gompd_close_devices (gompd_space_t *space)
{
  struct gompd_device *device = space->device;
  if (device == NULL)
    {
      while ((space = space->next_device) != NULL)
	space->device->host = NULL;
      return;
    }

  for (gompd_space_t *each = device->host; each; each = each->next_device)
    if (each->next_device == space)
      each->next_device = space->next_device;
  gompd_free (device->blocks.at);
  gompd_map_clear (&device->block_at);
  gompd_free (device);
}

/* Give in *THRS what the thread at COORD has for its block's gomp_threads. */

static ompd_rc_t
read_anchor (gompd_space_t *space, const ompd_cudathread_coord_t *coord,
	     ompd_addr_t *thrs)
{
  uint64_t anchor;
  CHECK_RET (GET_RUNTIME (space, anchor, &anchor));
  if (anchor == 0)
    return ompd_rc_unavailable;

  ompd_thread_context_t *context;
  ompd_rc_t rc = gompd_callbacks.get_thread_context_for_thread_id (
      space->context, OMPD_THREAD_ID_CUDALOGICAL, sizeof *coord, coord,
      &context);
  if (rc != ompd_rc_ok)
    return rc == ompd_rc_unavailable ? rc : ompd_rc_callback_error;

  unsigned char bytes[sizeof *thrs];
  ompd_address_t where = { space->device->block_segment, anchor - 1 };
  CHECK_RET (gompd_read_at (space, context, where, space->layout.pointer_size,
			    bytes));
  *thrs = gompd_decode (space, bytes, space->layout.pointer_size);
  return *thrs ? ompd_rc_ok : ompd_rc_unavailable;
}

/* Give in *BLOCK the gompd_block of the thread at COORD.  Until a block has
   set itself up, its own memory holds what an earlier one left there.  */

static ompd_rc_t
find_block (gompd_space_t *space, const ompd_cudathread_coord_t *coord,
	    ompd_addr_t *block)
{
  ompd_addr_t thrs;
  struct gompd_struct copy;
  CHECK_RET (read_anchor (space, coord, &thrs));
  CHECK_RET (GET_VALUE (space, thrs, gomp_thread, data, block));
  if (*block == 0)
    return ompd_rc_unavailable;
  CHECK_RET (GET_STRUCT (space, *block, gompd_block, &copy));
  if (!FIELD (&copy, gompd_block, live)
      || FIELD (&copy, gompd_block, thrs) != thrs
      || FIELD (&copy, gompd_block, index) != coord->blockIdx.x
      || FIELD (&copy, gompd_block, count) <= coord->threadIdx.y)
    return ompd_rc_unavailable;
  return ompd_rc_ok;
}

static ompd_rc_t
remember_block (struct gompd_device *device, ompd_addr_t block,
		const ompd_cudathread_coord_t *coord)
{
  int64_t index = gompd_map_get (&device->block_at, block);
  if (index != GOMPD_NONE)
    {
      device->blocks.at[index] = *coord;
      return ompd_rc_ok;
    }
  CHECK_RET (APPEND (device->blocks, *coord));
  return gompd_map_put (&device->block_at, block, device->blocks.count - 1);
}

static ompd_rc_t
check_id (ompd_thread_id_t kind, ompd_size_t size)
{
  if (kind != OMPD_THREAD_ID_CUDALOGICAL)
    return ompd_rc_unsupported;
  return size == sizeof (ompd_cudathread_coord_t) ? ompd_rc_ok
						  : ompd_rc_bad_input;
}

/* As ompd_get_thread_handle, on a device.  All the lanes of a warp are one
   OpenMP thread.  */

ompd_rc_t
gompd_get_device_thread (gompd_space_t *space, ompd_thread_id_t kind,
			 ompd_size_t size, const void *id,
			 ompd_thread_handle_t **handle)
{
  ompd_cudathread_coord_t coord;
  CHECK_RET (check_id (kind, size));
  memcpy (&coord, id, sizeof coord);

  ompd_addr_t block;
  CHECK_RET (find_block (space, &coord, &block));
  CHECK_RET (remember_block (space->device, block, &coord));

  struct gompd_spot spot = { NULL, GOMPD_INITIAL };
  ompd_addr_t first = block + OFFSET (space, gompd_block, threads);
  CHECK_RET (gompd_index_block (space, first));
  CHECK_RET (gompd_find_thread (
      space, GOMPD_BY_ADDRESS,
      first + coord.threadIdx.y * SIZE (space, gompd_thread), &spot.thread));
  return gompd_refer_to (space, GOMPD_THREAD_HANDLE, spot, handle);
}

/* As ompd_get_thread_id, on a device.  */

ompd_rc_t
gompd_get_device_thread_id (ompd_thread_handle_t *thread,
			    ompd_thread_id_t kind, ompd_size_t size, void *id)
{
  struct gompd_spot spot;
  ompd_cudathread_coord_t coord;
  CHECK_RET (check_id (kind, size));
  CHECK_RET (gompd_resolve (&thread->to, &spot));
  CHECK_RET (gompd_coordinates (SPACE_OF (thread), spot.thread, &coord));
  memcpy (id, &coord, sizeof coord);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_get_device_from_thread (ompd_thread_handle_t *thread,
			     ompd_address_space_handle_t **device)
{
  CHECK (thread, device);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&thread->to, &spot));
  *device = SPACE_OF (thread);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_get_device_thread_id_kinds (ompd_address_space_handle_t *device,
				 ompd_thread_id_t **kinds,
				 ompd_size_t **thread_id_sizes, int *count)
{
  CHECK (device, kinds, thread_id_sizes, count);
  ompd_thread_id_t *kind;
  ompd_size_t *size;
  CHECK_RET (gompd_alloc (2, sizeof *kind, &kind));
  ompd_rc_t rc = gompd_alloc (2, sizeof *size, &size);
  if (rc != ompd_rc_ok)
    {
      gompd_free (kind);
      return rc;
    }

  if (device->device != NULL)
    {
      kind[0] = OMPD_THREAD_ID_CUDALOGICAL;
      size[0] = sizeof (ompd_cudathread_coord_t);
      *count = 1;
    }
  else
    {
      kind[0] = OMPD_THREAD_ID_PTHREAD;
      size[0] = device->layout.pointer_size;
      kind[1] = OMPD_THREAD_ID_LWP;
      size[1] = sizeof (uint32_t);
      *count = 2;
    }
  *kinds = kind;
  *thread_id_sizes = size;
  return ompd_rc_ok;
}
