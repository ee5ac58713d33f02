/* Starting and ending the library and its work on a process.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-device.h"
#include "ompd-text.h"
#include "read/records/layout.h"
#include "read/records/threads.h"
#include "read/stock/stock-rows.h"

ompd_rc_t
ompd_get_api_version (ompd_word_t *version)
{
  if (version == NULL)
    return ompd_rc_bad_input;
  *version = OMPD_6_0;
  return ompd_rc_ok;
}

ompd_rc_t
ompd_get_version_string (const char **string)
{
  if (string == NULL)
    return ompd_rc_bad_input;
  *string = "libgompd " GOMPD_VERSION " for GNU libgomp, OMPD 5.0 to 6.0";
  return ompd_rc_ok;
}

/* Only the CALLBACKS that the library uses have to be there.  */

ompd_rc_t
ompd_initialize (ompd_word_t api_version, const ompd_callbacks_t *callbacks)
{
  if (callbacks == NULL || !callbacks->alloc_memory || !callbacks->free_memory
      || !callbacks->sizeof_type || !callbacks->symbol_addr_lookup
      || !callbacks->read_memory || !callbacks->device_to_host)
    return ompd_rc_bad_input;
  if (api_version != OMPD_5_0 && api_version != OMPD_5_1
      && api_version != OMPD_5_2 && api_version != OMPD_6_0)
    return ompd_rc_unsupported;
  gompd_callbacks = *callbacks;
  gompd_api_version = api_version;
  return ompd_rc_ok;
}

ompd_rc_t
ompd_finalize (void)
{
  if (gompd_api_version == 0)
    return ompd_rc_unsupported;
  gompd_api_version = 0;
  return ompd_rc_ok;
}

ompd_rc_t
ompd_process_initialize (ompd_address_space_context_t *context,
			 ompd_address_space_handle_t **host_handle)
{
  if (context == NULL || host_handle == NULL)
    return ompd_rc_bad_input;
  if (gompd_api_version == 0)
    return ompd_rc_callback_error;

  gompd_space_t *space;
  CHECK_RET (
      gompd_new_handle (NULL, GOMPD_SPACE_HANDLE, sizeof *space, &space));
  space->base.space = space;
  space->context = context;
  ompd_rc_t rc = gompd_load_layout (space);
  if (rc == ompd_rc_unavailable)
    rc = gompd_open_stock (space);
  if (rc == ompd_rc_ok)
    rc = gompd_new_registry (space);
  if (rc == ompd_rc_ok)
    *host_handle = space;
  else
    {
      gompd_close_stock (space);
      gompd_free (space);
    }
  return rc;
}

ompd_rc_t
ompd_rel_address_space_handle (ompd_address_space_handle_t *handle)
{
  CHECK_RET (gompd_check_handle (handle, GOMPD_SPACE_HANDLE));
  gompd_close_devices (handle);
  gompd_free_registry (handle);
  gompd_close_stock (handle);
  return gompd_release_handle (handle, GOMPD_SPACE_HANDLE);
}

ompd_rc_t
ompd_get_omp_version (ompd_address_space_handle_t *space,
		      ompd_word_t *omp_version)
{
  CHECK (space, omp_version);
  *omp_version = CONSTANT (space, GOMPD_OPENMP_VERSION);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_get_omp_version_string (ompd_address_space_handle_t *space,
			     const char **string)
{
  CHECK (space, string);
  struct gompd_text text = { 0 };
  gompd_print (&text, "GNU libgomp %u, OpenMP %u",
	       (unsigned) CONSTANT (space, GOMPD_GCC_MAJOR),
	       (unsigned) CONSTANT (space, GOMPD_OPENMP_VERSION));
  return gompd_finish_text (&text, string);
}
