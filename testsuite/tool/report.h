/* How a test in C reports its results.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef REPORT_H
#define REPORT_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof (array) / sizeof (array)[0])

/* The number of expectations that were tried, and that failed.  */
extern unsigned long expectations, violations;

/* Say where the following violations happen.  */
void set_scene (const char *format, ...)
    __attribute__ ((format (printf, 1, 2)));

/* Unless HOLDS, report a violation in the words of FORMAT.  Return HOLDS.  */
bool expect (bool holds, const char *format, ...)
    __attribute__ ((format (printf, 2, 3)));

bool expect_equal (int64_t found, int64_t wanted, const char *what);

/* Unless HOLDS, the test cannot be run: exit, naming WHAT and errno.  */
void require (bool holds, const char *what);

/* calloc and reallocarray that never fail.  */
void *allocate (size_t size);
void *resize (void *array, size_t count, size_t size);

/* Give the harness one result, named in the words of FORMAT.  Return HOLDS. */
bool report (bool holds, const char *format, ...)
    __attribute__ ((format (printf, 2, 3)));

/* Report all the expectations as one result, and return the exit status.  */
int verdict (void);

#endif /* REPORT_H */
