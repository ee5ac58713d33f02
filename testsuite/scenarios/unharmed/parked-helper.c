/* A background thread is truly stuck, but the program does its work and ends.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

static void *
park (void *unused)
{
  omp_lock_t lock;
  omp_init_lock (&lock);
  omp_set_lock (&lock);
  omp_set_lock (&lock);
  return unused;
}

int
main (void)
{
  pthread_t helper;
  pthread_create (&helper, NULL, park, NULL);
  sleep (8);
  return 0;
}
