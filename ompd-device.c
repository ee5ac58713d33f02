/* Devices, and the ids of their threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-model.h"

ompd_rc_t
ompd_device_initialize (ompd_address_space_handle_t *host_handle,
			ompd_address_space_context_t *device_context,
			ompd_device_t kind, ompd_size_t sizeof_id, void *id,
			ompd_address_space_handle_t **device_handle)
{
  CHECK (host_handle, device_context, id, device_handle);
  (void)kind;
  (void)sizeof_id;
  return ompd_rc_unsupported;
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

  kind[0] = OMPD_THREAD_ID_PTHREAD;
  size[0] = device->layout.pointer_size;
  kind[1] = OMPD_THREAD_ID_LWP;
  size[1] = sizeof (uint32_t);
  *kinds = kind;
  *thread_id_sizes = size;
  *count = 2;
  return ompd_rc_ok;
}
