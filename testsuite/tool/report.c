/* How a test in C reports its results.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "report.h"
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* One fault tends to show at every later stop.  */
#define MAX_PRINTED 200

unsigned long expectations, violations;
static char scene[200];

void
set_scene (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  vsnprintf (scene, sizeof scene, format, args);
  va_end (args);
}

bool
expect (bool holds, const char *format, ...)
{
  expectations++;
  if (holds || ++violations > MAX_PRINTED)
    return holds;

  va_list args;
  va_start (args, format);
  printf ("violation: %s: ", scene);
  vprintf (format, args);
  putchar ('\n');
  fflush (stdout);
  va_end (args);
  return false;
}

bool
expect_equal (int64_t found, int64_t wanted, const char *what)
{
  return expect (found == wanted, "%s is %#" PRIx64 ", not %#" PRIx64, what,
		 (uint64_t) found, (uint64_t) wanted);
}

void
require (bool holds, const char *what)
{
  if (!holds)
    err (2, "%s: %s", scene, what);
}

void *
allocate (size_t size)
{
  void *block = calloc (1, size);
  require (block != NULL, "calloc");
  return block;
}

void *
resize (void *array, size_t count, size_t size)
{
  array = reallocarray (array, count, size);
  require (array != NULL, "reallocarray");
  return array;
}

bool
report (bool holds, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  fputs (holds ? "PASS: " : "FAIL: ", stdout);
  vprintf (format, args);
  putchar ('\n');
  fflush (stdout);
  va_end (args);
  return holds;
}

int
verdict (void)
{
  printf ("expectations %lu\nviolations %lu\n", expectations, violations);
  return !report (expectations != 0 && violations == 0, "no violation");
}
