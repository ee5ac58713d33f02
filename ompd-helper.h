/* Handles, and the checks with which every routine begins.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_HELPER_H
#define GOMPD_HELPER_H

#include "read/records/model.h"

#define OMPD_5_0 201811
#define OMPD_5_1 202011
#define OMPD_5_2 202111
#define OMPD_6_0 202411

#define KIND_OF(handle)                                    \
  _Generic((handle), ompd_address_space_handle_t *         \
	   : GOMPD_SPACE_HANDLE, ompd_thread_handle_t *    \
	   : GOMPD_THREAD_HANDLE, ompd_parallel_handle_t * \
	   : GOMPD_PARALLEL_HANDLE, ompd_task_handle_t *   \
	   : GOMPD_TASK_HANDLE, gompd_snapshot_t *         \
	   : GOMPD_SNAPSHOT_HANDLE)

/* Begin a routine: return an error unless HANDLE is what its type says and
   none of the pointers after it is null.  */
#define CHECK(handle, ...)                                       \
  CHECK_RET (gompd_begin_call (                                  \
      handle, KIND_OF (handle), (const void *[]){ __VA_ARGS__ }, \
      sizeof (const void *[]){ __VA_ARGS__ } / sizeof (void *)))

extern ompd_rc_t gompd_check_handle (const void *, enum gompd_handle_kind);
extern ompd_rc_t gompd_begin_call (void *handle, enum gompd_handle_kind,
				   const void *const *pointers, size_t count);
extern ompd_rc_t gompd_new_handle (gompd_space_t *, enum gompd_handle_kind,
				   size_t size, void *pointer);
extern ompd_rc_t gompd_release_handle (void *, enum gompd_handle_kind);

/* What a handle keeps, to find a spot again or learn that it has ended.  KEY
   and ID are the activity's, or the address and serial number of a thread.  */
struct gompd_reference
{
  struct gompd_handle base;
  ompd_addr_t thread, key;
  uint64_t id;
  /* Tells the implicit tasks of one region apart.  */
  uint32_t thread_num;
  /* It is the main thread's implicit region, which surrounds the whole program
     and so never ends.  */
  bool is_outermost;
  /* Where to look first.  */
  int32_t index;
  /* 1 plus the grid, if each block of a device has a record of this.  */
  uint64_t grid;
};

struct _ompd_thread_handle
{
  struct gompd_reference to;
};

struct _ompd_parallel_handle
{
  struct gompd_reference to;
};

struct _ompd_task_handle
{
  struct gompd_reference to;
};

#define SPACE_OF(handle) ((handle)->to.base.space)

extern ompd_rc_t gompd_coordinates (const gompd_space_t *,
				    const struct gompd_thread *,
				    ompd_cudathread_coord_t *coord);
extern ompd_rc_t gompd_refer_to (gompd_space_t *, enum gompd_handle_kind,
				 struct gompd_spot, void *handle);
extern ompd_rc_t gompd_resolve (const struct gompd_reference *,
				struct gompd_spot *spot);
extern int gompd_compare (const struct gompd_reference *,
			  const struct gompd_reference *);

#endif /* GOMPD_HELPER_H */
