/* Lists, texts, and the rows that answer a question.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void *
needed (void *allocated)
{
  if (allocated == NULL)
    _exit (ENOMEM);
  return allocated;
}

/* Return ARRAY, which has COUNT elements of SIZE, with room for another.  */

void *
grown (void *array, size_t count, size_t size)
{
  bool is_full = (count & (count - 1)) == 0;
  return is_full ? needed (reallocarray (array, 2 * count + 1, size)) : array;
}

char *
text (const char *format, ...)
{
  char *result;
  va_list arguments;
  va_start (arguments, format);
  int length = vasprintf (&result, format, arguments);
  va_end (arguments);
  return needed (length < 0 ? NULL : result);
}

int
compare_starts (const void *one, const void *other)
{
  uint64_t left = *(const uint64_t *) one, right = *(const uint64_t *) other;
  return left < right ? -1 : left > right;
}

static int
compare_with_range (const void *key, const void *element)
{
  const uint64_t address = *(const uint64_t *) key, *range = element;
  return address < range[0] ? -1 : address >= range[1];
}

void *
covering (const void *array, size_t count, size_t size, uint64_t address)
{
  return count == 0
	     ? NULL
	     : bsearch (&address, array, count, size, compare_with_range);
}

struct row *
add_row (struct look *look, const char *name, const char *file)
{
  struct row *row = APPEND (look->rows);
  row->name = text ("%s", name != NULL ? name : "");
  row->file = text ("%s", file != NULL ? file : "");
  return row;
}

/* Put the rows that QUESTION gives for A, B and C in *ROWS, and count them. */

EXPORTED size_t
gompd_look_ask (struct look *look,
		void (*question) (struct look *, uint64_t, uint64_t, uint64_t),
		uint64_t a, uint64_t b, uint64_t c, const struct row **rows)
{
  FOR_EACH (row, look->rows)
    {
      free (row->name);
      free (row->file);
    }
  look->rows.count = 0;
  question (look, a, b, c);
  *rows = look->rows.at;
  return look->rows.count;
}
