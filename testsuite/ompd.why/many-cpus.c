/* Linked into a program, this makes libgomp see so many CPUs that its waiters
   spin for as long as GOMP_SPINCOUNT says, however small the machine.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include <pthread.h>

int
pthread_getaffinity_np (pthread_t, size_t size, cpu_set_t *cpus)
{
  CPU_ZERO_S (size, cpus);
  for (int i = 0; i < 64; i++)
    CPU_SET_S (i, size, cpus);
  return 0;
}
