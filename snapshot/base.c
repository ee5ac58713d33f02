/* Memory from the tool's callbacks, and containers.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "snapshot/base.h"
#include <string.h>

ompd_callbacks_t gompd_callbacks;
ompd_word_t gompd_api_version;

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
