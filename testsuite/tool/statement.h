/* What a program under test tells ompd-check.  It passes a statement to
   truth_stop, where the tool has a breakpoint.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef STATEMENT_H
#define STATEMENT_H

#include <stddef.h>
#include <stdint.h>

#define MAX_RUNTIME_FRAMES 12

/* Each is named for the function of truth.h that says it.  */
enum verb
{
  SAY_HERE,
  SAY_REGION,
  SAY_REGION_ENDED,
  SAY_TASK,
  SAY_LEAVE,
  SAY_TASK_ENDED,
  SAY_AWAIT,
  SAY_FOREIGN,
  SAY_ICV,
  SAY_SETTINGS,
  SAY_PACE,
  SAY_MAY_WAIT,
  SAY_HOLDS,
  SAY_RECORD
};

/* A task's body on the stack, as the unwinder sees it.  */
struct body
{
  uint64_t function;
  /* Canonical frame addresses, 0 where unknown: the body's own, and those of
     the runtime's frames between it and older code of the program.  */
  uint64_t cfa;
  uint64_t runtime_cfas[MAX_RUNTIME_FRAMES];
};

struct statement
{
  enum verb verb;
  int line;
  /* From the omp_get_ routines.  */
  int thread_num, team_size, level, active_level;
  /* A truth_t.  */
  int subject;
  int number;
  int state;
  uint64_t address;
  /* For SAY_AWAIT: the program will not ask again.  */
  int last_try;
  struct body body;
  const char *text;
  size_t text_size;
  /* The tool writes this.  */
  int64_t reply;
};

/* The reply to SAY_AWAIT while the thread is not there yet.  */
#define NOT_YET (-1)

#endif /* STATEMENT_H */
