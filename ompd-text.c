/* Building text for the tool.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "ompd-text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Divides every page size, so an aligned piece is readable or not as one.  */
#define PIECE 256

static ompd_rc_t
add (struct gompd_text *text, const char *chars, size_t length)
{
  if (text->rc == ompd_rc_ok && text->chars.count + length > GOMPD_MAX_STRING)
    text->rc = ompd_rc_error;
  if (text->rc == ompd_rc_ok)
    text->rc = gompd_append (&text->chars.raw, chars, length, 1);
  return text->rc;
}

void
gompd_print (struct gompd_text *text, const char *format, ...)
{
  char piece[PIECE];
  va_list arguments;
  va_start (arguments, format);
  vsnprintf (piece, sizeof piece, format, arguments);
  va_end (arguments);

  add (text, piece, strlen (piece));
}

/* Add the program's STRING to TEXT.  This does without the read_string
   callback, on whose ending tools and versions of the standard differ.  */

ompd_rc_t
gompd_print_remote (struct gompd_text *text, gompd_space_t *space,
		    ompd_addr_t string)
{
  for (;;)
    {
      char piece[PIECE];
      size_t size = PIECE - string % PIECE;
      CHECK_RET (gompd_read (space, string, size, piece));
      size_t length = strnlen (piece, size);
      CHECK_RET (add (text, piece, length));
      if (length < size)
	return ompd_rc_ok;
      string += size;
    }
}

/* Add a null character to TEXT, which may go on with another string.  */

ompd_rc_t
gompd_end_string (struct gompd_text *text)
{
  return add (text, "", 1);
}

/* Hand TEXT over in *STRING, or free it and return what went wrong.  */

ompd_rc_t
gompd_finish_text (struct gompd_text *text, const char **string)
{
  if (gompd_end_string (text) == ompd_rc_ok)
    *string = text->chars.at;
  else
    gompd_free (text->chars.at);
  return text->rc;
}
