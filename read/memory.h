/* An address space, and reading its data by the names in runtime/layout.def.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_MEMORY_H
#define GOMPD_MEMORY_H

#include "ompd-types.h"
#include "runtime/layout.h"
#include "snapshot/base.h"

/* The layout of one runtime.  */

#define GOMPD_SINCE_13(entry) entry
#define GOMPD_SINCE_14(entry) entry
#define GOMPD_IF_AFFINITY(entry) entry

#define ACCESS_NAME(id, type, name, member) gompd_access_##type##_##name = id,
#define SIZE_NAME(id, type) gompd_size_##type = id,
#define CONSTANT_NAME(id, name) gompd_constant_##name = id,
#define VARIABLE_NAME(id, name) gompd_variable_##name = id,

enum gompd_id
{
  GOMPD_FOREACH_ACCESS (ACCESS_NAME) GOMPD_SIZES (SIZE_NAME)
      GOMPD_CONSTANTS (CONSTANT_NAME) GOMPD_VARIABLES (VARIABLE_NAME)
	  GOMPD_STOCK_ACCESS (ACCESS_NAME)
	      GOMPD_STOCK_CONSTANTS (CONSTANT_NAME)
};

/* Higher ids are from a later release, and mean nothing to this one.  */
#define GOMPD_ID_LIMIT 256

/* VALUE is a field's offset, a size, a constant or a variable's address.  */
struct gompd_entry
{
  bool present;
  uint32_t width;
  uint64_t value;
};

struct gompd_layout
{
  unsigned pointer_size;
  bool big_endian;
  struct gompd_entry access[GOMPD_ID_LIMIT], size[GOMPD_ID_LIMIT];
  struct gompd_entry constant[GOMPD_ID_LIMIT], variable[GOMPD_ID_LIMIT];
};

struct _ompd_aspace_handle
{
  struct gompd_handle base;
  ompd_address_space_context_t *context;
  struct gompd_layout layout;
  /* Counts the tool's calls.  The program may have run between any two.  */
  uint64_t call;
  struct gompd_registry *registry;
  /* Both are null unless the runtime is an unpatched libgomp.  */
  struct gompd_stock *stock;
  const struct gompd_source *source;
  /* Null for the host, where the segments are none.  */
  struct gompd_device *device;
  ompd_seg_t segment, code_segment;
  /* A list from the host through its devices.  */
  ompd_address_space_handle_t *next_device;
};

typedef ompd_address_space_handle_t gompd_space_t;

/* Reading.  Every value is widened to 64 bits, as unsigned unless the name
   says otherwise.  Only what an unpatched libgomp lacks is
   ompd_rc_unavailable, never a failed read.  */

extern ompd_rc_t gompd_read_at (gompd_space_t *, ompd_thread_context_t *,
				ompd_address_t, size_t, void *);
extern ompd_rc_t gompd_read (gompd_space_t *, ompd_addr_t, size_t, void *);
extern ompd_rc_t gompd_find_symbol (gompd_space_t *, const char *,
				    ompd_addr_t *);
extern uint64_t gompd_decode (const gompd_space_t *, const void *, unsigned);
extern int64_t gompd_signed (uint64_t value, unsigned width);
extern ompd_rc_t gompd_read_number (gompd_space_t *, ompd_addr_t,
				    unsigned width, uint64_t *);
extern ompd_rc_t gompd_read_entry (gompd_space_t *, ompd_addr_t base,
				   const struct gompd_entry *, uint64_t *);

#define ACCESS(space, type, field) \
  (&(space)->layout.access[gompd_access_##type##_##field])
#define VARIABLE(space, name) \
  (&(space)->layout.variable[gompd_variable_##name])
#define CONSTANT(space, name) \
  ((space)->layout.constant[gompd_constant_##name].value)

/* sizeof (struct TYPE) and offsetof (struct TYPE, FIELD).  */
#define SIZE(space, type) ((space)->layout.size[gompd_size_##type].value)
#define OFFSET(space, type, field) (ACCESS (space, type, field)->value)

/* *OUT = ((struct TYPE *) ADDRESS)->FIELD.  */
#define GET_VALUE(space, address, type, field, out) \
  gompd_read_entry (space, address, ACCESS (space, type, field), out)

/* *OUT = NAME, a global variable.  */
#define GET_VARIABLE(space, name, out) \
  gompd_read_entry (space, 0, VARIABLE (space, name), out)

/* *OUT = gompd_runtime.FIELD.  */
#define GET_RUNTIME(space, field, out)                                     \
  GET_VALUE (space, VARIABLE (space, gompd_runtime)->value, gompd_runtime, \
	     field, out)

/* *OUT = ((void **) ARRAY)[INDEX].  */
#define GET_POINTER(space, array, index, out)                                 \
  gompd_read_number (space, (array) + (index) * (space)->layout.pointer_size, \
		     (space)->layout.pointer_size, out)

#define GOMPD_MAX_STRUCT 1024

/* A whole struct, for the price of one read.  */
struct gompd_struct
{
  const gompd_space_t *space;
  unsigned char bytes[GOMPD_MAX_STRUCT + sizeof (uint64_t)];
};

extern ompd_rc_t gompd_read_struct (gompd_space_t *, ompd_addr_t, uint64_t,
				    struct gompd_struct *);

/* *COPY = *(struct TYPE *) ADDRESS.  */
#define GET_STRUCT(space, address, type, copy) \
  gompd_read_struct (space, address, SIZE (space, type), copy)

/* COPY->FIELD.  The table was checked on loading, so this cannot fail.  */
#define FIELD(copy, type, field)                                     \
  gompd_decode ((copy)->space,                                       \
		(copy)->bytes + OFFSET ((copy)->space, type, field), \
		ACCESS ((copy)->space, type, field)->width)
#define SIGNED_FIELD(copy, type, field)    \
  gompd_signed (FIELD (copy, type, field), \
		ACCESS ((copy)->space, type, field)->width)

#endif /* GOMPD_MEMORY_H */
