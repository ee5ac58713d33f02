/* Finding, reading and checking a runtime's layout table.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "read/records/layout.h"

#include <string.h>

#define MAX_TABLE_SIZE 65536

/* The last ids of the first release.  Older cores lack every later entry, so
   these never rise.  */
#define LAST_REQUIRED_ACCESS 166
#define LAST_REQUIRED_SIZE 24
#define LAST_REQUIRED_CONSTANT 38
#define LAST_REQUIRED_VARIABLE 23

/* The unit of the table, and the length of a variable's entry less its
   address.  */
#define WORD sizeof (uint32_t)
#define VARIABLE_HEAD (2 * WORD)

#define CHECK_TABLE(condition) \
  CHECK_RET ((condition) ? ompd_rc_ok : ompd_rc_incompatible)

/* Ask the tool for the program's pointer size and byte order.  */

static ompd_rc_t
learn_machine (gompd_space_t *space)
{
  ompd_device_type_sizes_t sizes = { 0 };
  const unsigned char low_byte_last[WORD] = { 0, 0, 0, 1 };
  uint32_t converted = 0;
  ompd_rc_t rc = gompd_callbacks.sizeof_type (space->context, &sizes);

  /* This is the first that the tool hears of the context.  */
  if (rc == ompd_rc_stale_handle)
    return ompd_rc_bad_input;
  if (rc != ompd_rc_ok
      || gompd_callbacks.device_to_host (space->context, low_byte_last, WORD,
					 1, &converted)
	     != ompd_rc_ok)
    return ompd_rc_callback_error;

  CHECK_TABLE (sizes.sizeof_pointer == 4 || sizes.sizeof_pointer == 8);
  CHECK_TABLE (converted == 1 || converted == 1 << 24);
  space->layout.pointer_size = sizes.sizeof_pointer;
  space->layout.big_endian = converted == 1;
  return ompd_rc_ok;
}

static uint32_t
word_at (const gompd_space_t *space, const unsigned char *bytes, size_t offset)
{
  return gompd_decode (space, bytes + offset, WORD);
}

/* A table, and how one of its sections is laid out.  */
struct section
{
  const unsigned char *table;
  uint32_t table_size;
  size_t header_offset, entry_size;
  /* Of the width within an entry, or 0 if it has none.  */
  size_t width_offset;
  size_t value_offset, value_size;
};

static ompd_rc_t
load_section (const gompd_space_t *space, struct section section,
	      struct gompd_entry *entries)
{
  const unsigned char *place = section.table + section.header_offset;
  uint64_t offset
      = word_at (space, place, offsetof (struct gompd_section, offset));
  uint64_t count
      = word_at (space, place, offsetof (struct gompd_section, count));
  CHECK_TABLE (offset >= sizeof (struct gompd_layout_header)
	       && offset + count * section.entry_size <= section.table_size);

  for (size_t i = 0; i < count; i++)
    {
      const unsigned char *item
	  = section.table + offset + i * section.entry_size;
      uint32_t id = word_at (space, item, 0);
      if (id >= GOMPD_ID_LIMIT)
	continue;

      struct gompd_entry *entry = &entries[id];
      CHECK_TABLE (!entry->present);
      entry->present = true;
      entry->value = gompd_decode (space, item + section.value_offset,
				   section.value_size);
      if (section.width_offset == 0)
	continue;

      uint32_t width = word_at (space, item, section.width_offset);
      CHECK_TABLE (width == 1 || width == 2 || width == 4 || width == 8);
      entry->width = width;
    }
  return ompd_rc_ok;
}

static ompd_rc_t
load_sections (gompd_space_t *space, const unsigned char *table, uint32_t size)
{
  struct gompd_layout *layout = &space->layout;
#define SECTION(name, ...)                                                    \
  (struct section){ table, size, offsetof (struct gompd_layout_header, name), \
		    __VA_ARGS__ }
  CHECK_RET (load_section (space,
			   SECTION (access, 3 * WORD, 2 * WORD, WORD, WORD),
			   layout->access));
  CHECK_RET (load_section (space, SECTION (sizes, 2 * WORD, 0, WORD, WORD),
			   layout->size));
  CHECK_RET (load_section (space, SECTION (constants, 2 * WORD, 0, WORD, WORD),
			   layout->constant));
  return load_section (space,
		       SECTION (variables,
				VARIABLE_HEAD + layout->pointer_size, WORD,
				VARIABLE_HEAD, layout->pointer_size),
		       layout->variable);
}

/* Does the table have all that the first release gave for its GCC version,
   with every field inside its struct?  An array at the end of a struct starts
   at its size.  */

static bool
is_whole (const gompd_space_t *space)
{
  const struct gompd_layout *layout = &space->layout;
  uint64_t gcc = CONSTANT (space, GOMPD_GCC_MAJOR);
  bool whole = true;

#undef GOMPD_SINCE_13
#undef GOMPD_SINCE_14
#undef GOMPD_IF_AFFINITY
#define GOMPD_SINCE_13(check) \
  if (gcc >= 13)              \
  check
#define GOMPD_SINCE_14(check) \
  if (gcc >= 14)              \
  check
#define GOMPD_IF_AFFINITY(check)
#define HAS_ACCESS(id, type, name, member)                      \
  whole &= layout->access[id].present                           \
	       ? layout->access[id].value <= SIZE (space, type) \
	       : id > LAST_REQUIRED_ACCESS;
#define HAS_SIZE(id, type) \
  whole &= layout->size[id].value != 0 || id > LAST_REQUIRED_SIZE;
#define HAS_CONSTANT(id, name) \
  whole &= layout->constant[id].present || id > LAST_REQUIRED_CONSTANT;
#define HAS_VARIABLE(id, name) \
  whole &= layout->variable[id].present || id > LAST_REQUIRED_VARIABLE;

  GOMPD_FOREACH_ACCESS (HAS_ACCESS)
  GOMPD_SIZES (HAS_SIZE)
  GOMPD_CONSTANTS (HAS_CONSTANT)
  GOMPD_VARIABLES (HAS_VARIABLE)
  return whole;
}

/* Fill in the layout of SPACE from the program.  If that has no table, give
   ompd_rc_unavailable, with only its pointer size and byte order.  */

ompd_rc_t
gompd_load_layout (gompd_space_t *space)
{
  ompd_addr_t address;
  unsigned char header[sizeof (struct gompd_layout_header)];
  CHECK_RET (learn_machine (space));
  CHECK_RET (gompd_find_symbol (
      space, space->device ? "gompd_device_layout" : "gompd_layout",
      &address));
  if (address == 0)
    return space->device ? ompd_rc_incompatible : ompd_rc_unavailable;
  CHECK_RET (gompd_read (space, address, sizeof header, header));

  uint32_t format
      = word_at (space, header, offsetof (struct gompd_layout_header, format));
  uint32_t size
      = word_at (space, header, offsetof (struct gompd_layout_header, size));
  CHECK_TABLE (memcmp (header, GOMPD_LAYOUT_MAGIC, sizeof GOMPD_LAYOUT_MAGIC)
	       == 0);
  CHECK_TABLE (format >= 1 && format <= GOMPD_LAYOUT_FORMAT);
  CHECK_TABLE (size >= sizeof header && size <= MAX_TABLE_SIZE);

  unsigned char *table;
  CHECK_RET (gompd_alloc (size, 1, &table));
  ompd_rc_t rc = gompd_read (space, address, size, table);
  if (rc == ompd_rc_ok)
    rc = load_sections (space, table, size);
  gompd_free (table);
  CHECK_RET (rc);
  CHECK_TABLE (is_whole (space));
  return ompd_rc_ok;
}
