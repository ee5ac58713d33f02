/* How a program under test states the truth about itself.  At each statement
   ompd-check stops it and holds OMPD's answers against all that it has said.
   Every region and every task body must be stated:

     truth_t region = REGION (ompd_generator_parallel);
     #pragma omp parallel
     {
       TASK (outer, region);
       #pragma omp task
       {
	 TASK (inner, outer);
       }
     }
     REGION_ENDED (region);

   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef TRUTH_H
#define TRUTH_H

#include "omp-tools.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Names a region or a task.  */
typedef int truth_t;

/* A generator for the region of a deferred target task.  */
#define TRUTH_TARGET_NOWAIT 100

/* Return the current task.  */
truth_t truth_here (int line);
#define HERE() truth_here (__LINE__)

/* The next construct makes a region, as GENERATOR says.  */
truth_t truth_region (int line, int generator);
#define REGION(generator) truth_region (__LINE__, generator)

/* REGION has ended, and so have its tasks.  */
void truth_region_ended (int line, truth_t region);
#define REGION_ENDED(region) truth_region_ended (__LINE__, region)

/* The caller is the body of a task.  ORIGIN is the region of an implicit
   task, or the generating task of an explicit one.  */
truth_t truth_task (int line, truth_t origin);
void truth_leave (const truth_t *task);
#define TASK(name, origin)                                   \
  const truth_t name __attribute__ ((cleanup (truth_leave))) \
  = truth_task (__LINE__, origin)

/* TASK is known to be complete.  */
void truth_task_ended (int line, truth_t task);
#define TASK_ENDED(task) truth_task_ended (__LINE__, task)

/* Wait until the thread with NUMBER in REGION is in STATE, and return its
   wait id.  That must be OBJECT, unless this is null.  */
uint64_t truth_await (int line, truth_t region, int number, ompt_state_t state,
		      const void *object);
#define AWAIT(region, number, state, object) \
  truth_await (__LINE__, region, number, ompt_state_##state, object)

/* The calling thread is no OpenMP thread.  */
void truth_foreign (int line);
#define FOREIGN() truth_foreign (__LINE__)

/* State an ICV in words made from FORMAT: "NAME=NUMBER" where the string is
   that number, or else "NAME=NUMBER|STRING".  NUMBER is "-" if there is
   none, and ends in "+" if it is the first of several.  */
void truth_icv (int line, const char *format, ...)
    __attribute__ ((format (printf, 2, 3)));
#define ICV(...) truth_icv (__LINE__, __VA_ARGS__)

/* The control variables are as omp_display_env shows them.  */
void truth_settings (int line);
#define SETTINGS() truth_settings (__LINE__)

/* Have the tool single-step at PACE, a number of tracee.h, and watch the
   owner of LOCK if that is not null.  0 ends it.  */
void truth_pace (int line, int pace, const void *lock);
#define PACE(pace, lock) truth_pace (__LINE__, pace, lock)

/* Until its next statement, a stepped thread may be seen in STATE.  */
void truth_may_wait (int line, ompt_state_t state);
#define MAY_WAIT(state) truth_may_wait (__LINE__, ompt_state_##state)

/* Whether a stepped thread holds the watched lock.  */
void truth_holds (int line, int holds);
#define HOLDS(holds) truth_holds (__LINE__, holds)

/* Have the process recorded in the file PATH.  */
void truth_record (int line, const char *path);
#define RECORD(path) truth_record (__LINE__, path)

/* Sleep until *FLAG is set by truth_set, or the process has COUNT threads.
 */
void truth_wait_for (const int *flag);
void truth_set (int *flag);
void truth_wait_for_threads (int count);

#ifdef __cplusplus
}
#endif

#endif /* TRUTH_H */
