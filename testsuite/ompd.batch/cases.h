/* A program made of cases, of which its argument names one.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <stdio.h>
#include <string.h>

struct test_case
{
  const char *name;
  void (*run) (void);
};

#define CASE(function)                 \
  {                                    \
    .name = #function, .run = function \
  }

#define RUN_CASE(cases, argc, argv)                             \
  for (size_t i = 0; i < sizeof (cases) / sizeof *(cases); i++) \
    if ((argc) > 1 && strcmp ((argv)[1], (cases)[i].name) == 0) \
  (cases)[i].run ()

static inline void
say (const char *text)
{
  puts (text);
  fflush (stdout);
}
