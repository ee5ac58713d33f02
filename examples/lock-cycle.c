/* A deadlock: two transfers take the same two locks in opposite order.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <sys/prctl.h>

static omp_lock_t checking_lock, savings_lock;

__attribute__ ((noinline)) static void
transfer (omp_lock_t *from, omp_lock_t *to)
{
  omp_set_lock (from);
#pragma omp barrier
  omp_set_lock (to);
  omp_unset_lock (to);
  omp_unset_lock (from);
}

int
main (void)
{
  /* Where Yama restricts ptrace, let a debugger attach all the same.  */
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);

  omp_init_lock (&checking_lock);
  omp_init_lock (&savings_lock);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    transfer (&checking_lock, &savings_lock);
  else
    transfer (&savings_lock, &checking_lock);
  return 0;
}
