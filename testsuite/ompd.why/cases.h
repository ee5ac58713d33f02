/* The frame of a program with named cases, for sample.c.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef CASES_H
#define CASES_H

#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define CASE(name) \
  {                \
#name, name    \
  }
#define ME omp_get_thread_num ()

struct named_case
{
  const char *name;
  void (*run) (void);
};

static omp_lock_t first, second;
static omp_nest_lock_t nest;
static volatile int work;

/* announce.c */
void announce (void);

/* Run the case NAME of the COUNT CASES, again and again.  */

static int
run_case (const struct named_case *cases, size_t count, const char *name)
{
  omp_init_lock (&first);
  omp_init_lock (&second);
  omp_init_nest_lock (&nest);
  omp_set_max_active_levels (2);
  for (size_t i = 0; i < count; i++)
    while (strcmp (cases[i].name, name) == 0)
      cases[i].run ();
  return 1;
}

#endif /* CASES_H */
