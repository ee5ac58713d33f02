/* Choosing the table and the machine that fit an unpatched libgomp.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/stock/release.h"
#include "read/stock/probes.h"
#include <string.h>

static const struct release
{
  unsigned major;
  const char *mark;
} releases[] = {
#define RELEASE(major, mark) { major, mark },
#define ENTRY(...)
#include "read/stock/tables.def"
#undef RELEASE
#undef ENTRY
};

#define NO UINT32_MAX

static const struct row
{
  /* Of its struct gompd_entry within a struct gompd_layout.  */
  uint16_t place, width;
  uint32_t values[COUNT_OF (releases)];
} rows[] = {
#define RELEASE(...)
#define ENTRY(section, name, width, ...)                               \
  { offsetof (struct gompd_layout, section[gompd_##section##_##name]), \
    width,                                                             \
    { __VA_ARGS__ } },
#include "read/stock/tables.def"
};

/* No libgomp has nearly so much code.  */
#define MAX_CODE_SIZE (4 << 20)

static ompd_rc_t
find_routine (gompd_space_t *space, const char *name, ompd_addr_t *address)
{
  struct gompd_stock *stock = space->stock;
  CHECK_RET (gompd_find_symbol (space, name, address));
  if (*address != 0 && *address < stock->first_routine)
    stock->first_routine = *address;
  if (*address > stock->last_routine)
    stock->last_routine = *address;
  return ompd_rc_ok;
}

static ompd_rc_t
find_routines (gompd_space_t *space)
{
  struct gompd_stock *stock = space->stock;
  stock->first_routine = UINT64_MAX;
#define FIND(name) CHECK_RET (find_routine (space, #name, &stock->name));
  GOMPD_FOREACH_ROUTINE (FIND)
  return stock->omp_get_thread_num != 0
		 && stock->last_routine - stock->first_routine < MAX_CODE_SIZE
	     ? ompd_rc_ok
	     : ompd_rc_incompatible;
}

/* Debug information has no macros, and these have been the same since 4.9.  */

static void
set_macros (struct gompd_layout *layout, unsigned major)
{
#define SET(name, value)                  \
  layout->constant[gompd_constant_##name] \
      = (struct gompd_entry){ true, 0, value }
  SET (BAR_INCR, 8);
  SET (BAR_CANCELLED, 4);
  SET (GOMPD_GCC_MAJOR, major);
  SET (GOMPD_OPENMP_VERSION, major >= 16 ? 202111 : 201511);
}

/* A variable has a width if the release has it, and is present once found.  */

static ompd_rc_t
load_table (gompd_space_t *space, size_t release)
{
  struct gompd_layout *layout = &space->layout;
  *layout = (struct gompd_layout){ .pointer_size = layout->pointer_size };
  for (size_t i = 0; i < COUNT_OF (rows); i++)
    if (rows[i].values[release] != NO)
      memcpy ((char *) layout + rows[i].place,
	      &(struct gompd_entry){
		  rows[i].place < offsetof (struct gompd_layout, variable),
		  rows[i].width, rows[i].values[release] },
	      sizeof (struct gompd_entry));
  set_macros (layout, releases[release].major);
  if (space->stock->gomp_mutex_lock_slow == 0)
    return ompd_rc_ok;

  /* The file is not stripped, or its debug information is installed.  */
  struct gompd_entry *entry;
#define LOOK_UP(id, name)                                        \
  entry = &layout->variable[id];                                 \
  if (entry->width != 0)                                         \
    CHECK_RET (gompd_find_symbol (space, #name, &entry->value)); \
  entry->present = entry->value != 0;
  GOMPD_VARIABLES (LOOK_UP)
  return ompd_rc_ok;
}

static ompd_rc_t
try_release (gompd_space_t *space, size_t release)
{
  const struct gompd_machine *machines[] = { &gompd_x86_64, &gompd_aarch64 };
  ompd_rc_t rc = ompd_rc_incompatible;
  CHECK_RET (load_table (space, release));
  for (size_t i = 0; i < COUNT_OF (machines) && rc == ompd_rc_incompatible;
       i++)
    {
      space->stock->machine = machines[i];
      rc = gompd_probe (space);
    }
  return rc;
}

/* Fill in the layout of SPACE.  A distribution may have added a mark to an
   earlier release.  A later one is never tried: a struct that has grown could
   pass for it, wherever the new member is.  */

ompd_rc_t
gompd_choose_release (gompd_space_t *space)
{
  if (space->layout.pointer_size != 8 || space->layout.big_endian)
    return ompd_rc_incompatible;
  CHECK_RET (find_routines (space));

  size_t marked = COUNT_OF (releases);
  for (ompd_addr_t mark = 0; mark == 0 && --marked > 0;)
    CHECK_RET (gompd_find_symbol (space, releases[marked].mark, &mark));

  ompd_rc_t rc = ompd_rc_incompatible;
  for (size_t i = marked + 1; i-- > 0 && rc == ompd_rc_incompatible;)
    rc = try_release (space, i);
  return rc;
}
