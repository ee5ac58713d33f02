/* What a thread of witness.c says of itself, for sample.c to check.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef TESTIMONY_H
#define TESTIMONY_H

#include <stdint.h>

#define MAX_WITNESSES 64

/* The ICVs, with the call that gives each.  */
/* clang-format off */
#define FOREACH_SWORN_ICV(X) \
  X (thread_num, "thread-num-var", omp_get_thread_num ()) \
  X (size, "team-size-var", omp_get_num_threads ()) \
  X (level, "levels-var", omp_get_level ()) \
  X (active_level, "active-levels-var", omp_get_active_level ()) \
  X (is_final, "final-task-var", omp_in_final ()) \
  X (max_threads, "nthreads-var", omp_get_max_threads ()) \
  X (is_dynamic, "dyn-var", omp_get_dynamic ()) \
  X (thread_limit, "thread-limit-var", omp_get_thread_limit ()) \
  X (max_levels, "max-active-levels-var", omp_get_max_active_levels ()) \
  X (bind, "bind-var", omp_get_proc_bind ()) \
  X (cancellation, "cancel-var", omp_get_cancellation ()) \
  X (max_priority, "max-task-priority-var", omp_get_max_task_priority ()) \
  X (place, "place-assignment-var", omp_get_place_num ()) \
  X (cpus, "num-procs-var", omp_get_num_procs ()) \
  X (device, "default-device-var", omp_get_default_device ()) \
  X (schedule, "run-sched-var", schedule ())
/* clang-format on */

/* It holds while LWP is not 0.  */
struct testimony
{
  int64_t lwp, pthread;
#define FIELD(name, icv, call) int64_t name;
  FOREACH_SWORN_ICV (FIELD)
#undef FIELD
  /* The number of its thread in the enclosing team, or -1.  */
  int64_t outer_num;
  /* How many tasks are on its stack, and whether the newest is explicit.  */
  int64_t depth, is_explicit;
  /* An address in the body of the newest, or 0, and one in its frames.  */
  uint64_t code, local;
};

#endif /* TESTIMONY_H */
