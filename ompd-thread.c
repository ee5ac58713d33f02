/* Thread handles and native thread ids.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-device.h"
#include "read/records/constructs.h"
#include "read/records/threads.h"

#include <string.h>

/* Tools hold an id in its own width or in 64 bits.  */

static ompd_rc_t
check_id (const gompd_space_t *space, ompd_thread_id_t kind, ompd_size_t size)
{
  if (kind != OMPD_THREAD_ID_PTHREAD && kind != OMPD_THREAD_ID_LWP)
    return ompd_rc_unsupported;
  unsigned own = kind == OMPD_THREAD_ID_LWP ? sizeof (uint32_t)
					    : space->layout.pointer_size;
  return size == own || size == sizeof (uint64_t) ? ompd_rc_ok
						  : ompd_rc_bad_input;
}

union native_id
{
  uint32_t narrow;
  uint64_t wide;
};

ompd_rc_t
ompd_get_thread_handle (ompd_address_space_handle_t *space,
			ompd_thread_id_t kind, ompd_size_t sizeof_thread_id,
			const void *thread_id,
			ompd_thread_handle_t **thread_handle)
{
  CHECK (space, thread_id, thread_handle);
  if (space->device != NULL)
    return gompd_get_device_thread (space, kind, sizeof_thread_id, thread_id,
				    thread_handle);
  CHECK_RET (check_id (space, kind, sizeof_thread_id));

  union native_id id;
  struct gompd_spot spot = { NULL, GOMPD_INITIAL };
  memcpy (&id, thread_id, sizeof_thread_id);
  CHECK_RET (gompd_find_thread (
      space, kind == OMPD_THREAD_ID_LWP ? GOMPD_BY_LWP : GOMPD_BY_PTHREAD,
      sizeof_thread_id == sizeof id.wide ? id.wide : id.narrow, &spot.thread));
  return gompd_refer_to (space, GOMPD_THREAD_HANDLE, spot, thread_handle);
}

ompd_rc_t
ompd_get_thread_id (ompd_thread_handle_t *thread, ompd_thread_id_t kind,
		    ompd_size_t sizeof_thread_id, void *thread_id)
{
  CHECK (thread, thread_id);
  if (SPACE_OF (thread)->device != NULL)
    return gompd_get_device_thread_id (thread, kind, sizeof_thread_id,
				       thread_id);
  CHECK_RET (check_id (SPACE_OF (thread), kind, sizeof_thread_id));

  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&thread->to, &spot));
  union native_id id
      = { .wide = kind == OMPD_THREAD_ID_LWP ? spot.thread->lwp
					     : spot.thread->pthread };
  if (id.wide == 0 && SPACE_OF (thread)->stock != NULL)
    return ompd_rc_unavailable;
  if (sizeof_thread_id == sizeof id.narrow)
    id = (union native_id){ .narrow = id.wide };
  memcpy (thread_id, &id, sizeof_thread_id);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_get_thread_in_parallel (ompd_parallel_handle_t *region, int thread_num,
			     ompd_thread_handle_t **thread_handle)
{
  CHECK (region, thread_handle);
  struct gompd_spot spot;
  CHECK_RET (gompd_resolve (&region->to, &spot));

  /* The primary thread is one before and after it has an implicit task.  */
  if (thread_num != 0)
    CHECK_RET (gompd_find_member (SPACE_OF (region), spot, thread_num, &spot));
  if (spot.thread->ghost)
    return ompd_rc_unavailable;
  spot.index = GOMPD_INITIAL;
  return gompd_refer_to (SPACE_OF (region), GOMPD_THREAD_HANDLE, spot,
			 thread_handle);
}

ompd_rc_t
ompd_thread_handle_compare (ompd_thread_handle_t *a, ompd_thread_handle_t *b,
			    int *cmp_value)
{
  CHECK (a, cmp_value);
  CHECK (b, cmp_value);
  *cmp_value = gompd_compare (&a->to, &b->to);
  return ompd_rc_ok;
}

ompd_rc_t
ompd_rel_thread_handle (ompd_thread_handle_t *thread)
{
  return gompd_release_handle (thread, GOMPD_THREAD_HANDLE);
}
