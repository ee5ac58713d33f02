/* Memory, containers, handles and reads, all through the tool's callbacks.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-helper.h"

#include <string.h>

/* Store in *POINTER, of any pointer type, COUNT cleared items of SIZE.  */

ompd_rc_t
gompd_alloc (size_t count, size_t size, void *pointer)
{
  size_t bytes;
  void *block = NULL;
  if (__builtin_mul_overflow (count ? count : 1, size, &bytes)
      || gompd_callbacks.alloc_memory (bytes, &block) != ompd_rc_ok
      || block == NULL)
    return ompd_rc_nomem;
  memset (block, 0, bytes);
  memcpy (pointer, &block, sizeof block);
  return ompd_rc_ok;
}

void
gompd_free (const void *pointer)
{
  if (pointer != NULL)
    gompd_callbacks.free_memory ((void *) pointer);
}

ompd_rc_t
gompd_copy_string (const char *string, const char **copy)
{
  char *block;
  size_t size = strlen (string) + 1;
  CHECK_RET (gompd_alloc (size, 1, &block));
  *copy = memcpy (block, string, size);
  return ompd_rc_ok;
}

/* Add to VECTOR the COUNT ITEMS, of SIZE bytes each.  */

ompd_rc_t
gompd_append (struct gompd_vector *vector, const void *items, size_t count,
	      size_t size)
{
  if (vector->items == NULL || vector->count + count > vector->capacity)
    {
      size_t capacity = 2 * vector->count + count + 3;
      void *larger;
      CHECK_RET (gompd_alloc (capacity, size, &larger));
      if (vector->items != NULL)
	memcpy (larger, vector->items, vector->count * size);
      gompd_free (vector->items);
      vector->items = larger;
      vector->capacity = capacity;
    }
  memcpy ((char *) vector->items + vector->count * size, items, count * size);
  vector->count += count;
  return ompd_rc_ok;
}

struct gompd_map_slot
{
  uint64_t key;
  int64_t value;
};

/* The slot of MAP that has KEY, or the empty one where it belongs.  */

static struct gompd_map_slot *
find_slot (const struct gompd_map *map, uint64_t key)
{
  /* Addresses differ in their middle bits; multiplying by the golden ratio
     spreads those over the upper half.  */
  for (size_t i = (key * UINT64_C (0x9e3779b97f4a7c15)) >> 32;; i++)
    {
      struct gompd_map_slot *slot = &map->slots[i & (map->capacity - 1)];
      if (slot->key == key || slot->key == 0)
	return slot;
    }
}

ompd_rc_t
gompd_map_put (struct gompd_map *map, uint64_t key, int64_t value)
{
  if (key == 0)
    return ompd_rc_ok;
  if (2 * map->count >= map->capacity)
    {
      struct gompd_map larger
	  = { NULL, map->count, map->capacity ? 2 * map->capacity : 16 };
      CHECK_RET (
	  gompd_alloc (larger.capacity, sizeof *larger.slots, &larger.slots));
      for (size_t i = 0; i < map->capacity; i++)
	if (map->slots[i].key != 0)
	  *find_slot (&larger, map->slots[i].key) = map->slots[i];
      gompd_free (map->slots);
      *map = larger;
    }
  struct gompd_map_slot *slot = find_slot (map, key);
  map->count += slot->key == 0;
  *slot = (struct gompd_map_slot){ key, value };
  return ompd_rc_ok;
}

int64_t
gompd_map_get (const struct gompd_map *map, uint64_t key)
{
  if (map->capacity == 0)
    return GOMPD_NONE;
  const struct gompd_map_slot *slot = find_slot (map, key);
  return slot->key == 0 ? GOMPD_NONE : slot->value;
}

void
gompd_map_clear (struct gompd_map *map)
{
  gompd_free (map->slots);
  *map = (struct gompd_map){ 0 };
}

ompd_rc_t
gompd_check_handle (const void *handle, enum gompd_handle_kind kind)
{
  if (handle == NULL)
    return ompd_rc_stale_handle;
  if (gompd_api_version == 0)
    return ompd_rc_callback_error;

  enum gompd_handle_kind found = ((const struct gompd_handle *) handle)->kind;
  if (found == kind)
    return ompd_rc_ok;
  if (found < GOMPD_SPACE_HANDLE || found > GOMPD_SNAPSHOT_HANDLE)
    return ompd_rc_stale_handle;
  return gompd_api_version >= OMPD_6_0 ? ompd_rc_incompatible_handle
				       : ompd_rc_bad_input;
}

ompd_rc_t
gompd_begin_call (void *handle, enum gompd_handle_kind kind,
		  const void *const *pointers, size_t count)
{
  CHECK_RET (gompd_check_handle (handle, kind));
  for (size_t i = 0; i < count; i++)
    if (pointers[i] == NULL)
      return ompd_rc_bad_input;
  ((struct gompd_handle *) handle)->space->call++;
  return ompd_rc_ok;
}

/* Store in *POINTER a handle of KIND and SIZE, for something in SPACE.  */

ompd_rc_t
gompd_new_handle (gompd_space_t *space, enum gompd_handle_kind kind,
		  size_t size, void *pointer)
{
  struct gompd_handle *handle;
  CHECK_RET (gompd_alloc (1, size, &handle));
  *handle = (struct gompd_handle){ kind, space };
  memcpy (pointer, &handle, sizeof (void *));
  return ompd_rc_ok;
}

/* This leaves the address space alone, which may have been released.  */

ompd_rc_t
gompd_release_handle (void *handle, enum gompd_handle_kind kind)
{
  CHECK_RET (gompd_check_handle (handle, kind));
  ((struct gompd_handle *) handle)->kind = 0;
  gompd_free (handle);
  return ompd_rc_ok;
}

/* Copy SIZE bytes at ADDRESS into BUFFER.  */

ompd_rc_t
gompd_read (gompd_space_t *space, ompd_addr_t address, size_t size,
	    void *buffer)
{
  /* Some tools do not survive a read of unmapped memory, so spare them what
     is plainly a member of a null pointer, or wraps around.  */
  CHECK_SOUND (address >= 4096 && address + size > address);

  ompd_address_t where = { space->segment, address };
  return gompd_read_at (space, NULL, where, size, buffer);
}

/* Likewise at WHERE, which THREAD sees if that is not null.  */

ompd_rc_t
gompd_read_at (gompd_space_t *space, ompd_thread_context_t *thread,
	       ompd_address_t where, size_t size, void *buffer)
{
  ompd_rc_t rc = gompd_callbacks.read_memory (space->context, thread, &where,
					      size, buffer);
  if (rc == ompd_rc_ok || rc == ompd_rc_error
      || rc == ompd_rc_device_read_error)
    return rc;
  return ompd_rc_callback_error;
}

/* The number that the program stores as the WIDTH BYTES.  */

uint64_t
gompd_decode (const gompd_space_t *space, const void *bytes, unsigned width)
{
  const unsigned char *byte = bytes;
  uint64_t value = 0;
  for (unsigned i = 0; i < width; i++)
    value = value << 8 | byte[space->layout.big_endian ? i : width - 1 - i];
  return value;
}

int64_t
gompd_signed (uint64_t value, unsigned width)
{
  if (width == 0 || width >= sizeof value)
    return value;
  uint64_t sign = UINT64_C (1) << (8 * width - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

ompd_rc_t
gompd_read_number (gompd_space_t *space, ompd_addr_t address, unsigned width,
		   uint64_t *value)
{
  unsigned char bytes[sizeof *value];
  CHECK_SOUND (width > 0 && width <= sizeof bytes);
  CHECK_SOUND (address % width == 0
	       || address % space->layout.pointer_size == 0);
  CHECK_RET (gompd_read (space, address, width, bytes));
  *value = gompd_decode (space, bytes, width);
  return ompd_rc_ok;
}

/* Read the field or, if BASE is 0, the variable that ENTRY describes.  */

ompd_rc_t
gompd_read_entry (gompd_space_t *space, ompd_addr_t base,
		  const struct gompd_entry *entry, uint64_t *value)
{
  CHECK_SOUND (entry->present);
  return gompd_read_number (space, base + entry->value, entry->width, value);
}

ompd_rc_t
gompd_read_struct (gompd_space_t *space, ompd_addr_t address, uint64_t size,
		   struct gompd_struct *copy)
{
  CHECK_SOUND (size <= GOMPD_MAX_STRUCT
	       && address % space->layout.pointer_size == 0);
  copy->space = space;
  memset (copy->bytes + size, 0, sizeof (uint64_t));
  return gompd_read (space, address, size, copy->bytes);
}
