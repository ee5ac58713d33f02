/* Each of libgomp's ways to start a region, with those that only programs
   from GCC 4.8 and older call.  Pragmas leave no room for a statement at the
   start of a combined construct, so this calls the runtime as GCC would.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <stdbool.h>

#define THREADS 2
#define RANGE 0, 8, 1
#define CHUNK 2

typedef void body_t (void *);
typedef void loop_t (body_t *, void *, unsigned, long, long, long, long,
		     unsigned);
typedef void runtime_loop_t (body_t *, void *, unsigned, long, long, long,
			     unsigned);
typedef void old_loop_t (body_t *, void *, unsigned, long, long, long, long);

loop_t GOMP_parallel_loop_static, GOMP_parallel_loop_dynamic,
    GOMP_parallel_loop_guided, GOMP_parallel_loop_nonmonotonic_dynamic,
    GOMP_parallel_loop_nonmonotonic_guided;
runtime_loop_t GOMP_parallel_loop_runtime,
    GOMP_parallel_loop_nonmonotonic_runtime,
    GOMP_parallel_loop_maybe_nonmonotonic_runtime;
old_loop_t GOMP_parallel_loop_static_start, GOMP_parallel_loop_dynamic_start,
    GOMP_parallel_loop_guided_start;
void GOMP_parallel_loop_runtime_start (body_t *, void *, unsigned, long, long,
				       long);
void GOMP_parallel_sections (body_t *, void *, unsigned, unsigned, unsigned);
void GOMP_parallel_sections_start (body_t *, void *, unsigned, unsigned);
void GOMP_parallel_start (body_t *, void *, unsigned);
void GOMP_parallel_end (void);
bool GOMP_loop_runtime_next (long *, long *);
void GOMP_loop_end_nowait (void);
unsigned GOMP_sections_next (void);
void GOMP_sections_end_nowait (void);

static truth_t region;

static void __attribute__ ((noipa)) plain (void *)
{
  TASK (member, region);
#pragma omp task
  {
    TASK (child, member);
  }
#pragma omp taskwait
}

static void __attribute__ ((noipa)) loop (void *)
{
  TASK (member, region);
  for (long start, end; GOMP_loop_runtime_next (&start, &end);)
    HERE ();
  GOMP_loop_end_nowait ();
}

static void __attribute__ ((noipa)) sections (void *)
{
  TASK (member, region);
  while (GOMP_sections_next () != 0)
    HERE ();
  GOMP_sections_end_nowait ();
}

#define RUN(start, body, ...)                \
  region = REGION (ompd_generator_parallel); \
  start (body, NULL, __VA_ARGS__);           \
  REGION_ENDED (region)

#define RUN_OLD(start, body, ...)            \
  region = REGION (ompd_generator_parallel); \
  start (body, NULL, __VA_ARGS__);           \
  body (NULL);                               \
  GOMP_parallel_end ();                      \
  REGION_ENDED (region)

int
main (void)
{
  RUN (GOMP_parallel_loop_static, loop, THREADS, RANGE, CHUNK, 0);
  RUN (GOMP_parallel_loop_dynamic, loop, THREADS, RANGE, CHUNK, 0);
  RUN (GOMP_parallel_loop_guided, loop, THREADS, RANGE, CHUNK, 0);
  RUN (GOMP_parallel_loop_nonmonotonic_dynamic, loop, THREADS, RANGE, CHUNK,
       0);
  RUN (GOMP_parallel_loop_nonmonotonic_guided, loop, THREADS, RANGE, CHUNK, 0);
  RUN (GOMP_parallel_loop_runtime, loop, THREADS, RANGE, 0);
  RUN (GOMP_parallel_loop_nonmonotonic_runtime, loop, THREADS, RANGE, 0);
  RUN (GOMP_parallel_loop_maybe_nonmonotonic_runtime, loop, 1, RANGE, 0);
  RUN (GOMP_parallel_sections, sections, THREADS, 3, 0);

  RUN_OLD (GOMP_parallel_start, plain, THREADS);
  RUN_OLD (GOMP_parallel_start, plain, 1);
  RUN_OLD (GOMP_parallel_loop_static_start, loop, THREADS, RANGE, CHUNK);
  RUN_OLD (GOMP_parallel_loop_dynamic_start, loop, THREADS, RANGE, CHUNK);
  RUN_OLD (GOMP_parallel_loop_guided_start, loop, THREADS, RANGE, CHUNK);
  RUN_OLD (GOMP_parallel_loop_runtime_start, loop, THREADS, RANGE);
  RUN_OLD (GOMP_parallel_sections_start, sections, THREADS, 3);
  return 0;
}
