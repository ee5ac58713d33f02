/* Building text for the tool.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_TEXT_H
#define OMPD_TEXT_H

#include "read/memory.h"

/* All zeros is the empty text.  After the first failure, which RC keeps,
   nothing more is added.  */
struct gompd_text
{
  VECTOR (char) chars;
  ompd_rc_t rc;
};

/* For short pieces only: names and numbers.  */
extern void gompd_print (struct gompd_text *, const char *format, ...)
    __attribute__ ((format (printf, 2, 3)));
extern ompd_rc_t gompd_print_remote (struct gompd_text *, gompd_space_t *,
				     ompd_addr_t string);
extern ompd_rc_t gompd_end_string (struct gompd_text *);
extern ompd_rc_t gompd_finish_text (struct gompd_text *, const char **string);

#endif /* OMPD_TEXT_H */
