/* Every OMPD question in one form, so that a test can put them all.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef CALLS_H
#define CALLS_H

#include "ask.h"
#include "callbacks.h"
#include <stdio.h>

#define MAX_OUTPUTS 4

struct call;

struct routine
{
  const char *name;
  enum handle_kind handle_kind;
  /* A letter for each output; see consume in calls.c.  */
  const char *outputs;
  ompd_rc_t (*run) (const struct call *, void *const *outputs);
};

struct call
{
  const struct routine *routine;
  target_t *target;
  void *handle;
  enum handle_kind handle_kind;
  /* A thread's number or its LWP, for the routines that take one.  */
  int64_t number;
  const struct icv *icv;
  /* Bit N stands for passing null as output N.  */
  unsigned null_outputs;
};

struct outcome
{
  ompd_rc_t rc;
  /* Whether any output was written to, and how many callbacks that took.  */
  bool wrote;
  unsigned long callbacks;
  /* The start of the outputs as text, and their checksum.  */
  char text[80];
  uint64_t sum;
};

/* Make CALL, with callback number FAILING made to fail unless that is 0, and
   give back whatever it returns.  */
struct outcome make_call (const struct call *call, unsigned long failing);

typedef void visitor_t (const struct call *, void *data);

/* Pass VISIT each call that suits HANDLE, of KIND.  */
void visit_calls (target_t *, enum handle_kind kind, void *handle,
		  visitor_t *visit, void *data);

/* Likewise for each handle that can be reached in TARGET, even a damaged
   one.  Return the code of ompd_process_initialize.  */
ompd_rc_t explore (target_t *target, visitor_t *visit, void *data);

/* A visitor that makes the call, and adds its outcome to the uint64_t at
   CHECKSUM.  */
visitor_t sum_outcome;

#endif /* CALLS_H */
