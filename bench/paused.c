/* A team in which one thread watches the clock, and the others wait for it:
   paused THREADS FILE CPU.  FILE has the longest gap so far, in nanoseconds.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define LIFE_SECONDS 900

static uint64_t
now (void)
{
  struct timespec time;
  clock_gettime (CLOCK_MONOTONIC, &time);
  return time.tv_sec * UINT64_C (1000000000) + time.tv_nsec;
}

static void
watch_clock (volatile uint64_t *longest, int cpu)
{
  cpu_set_t own;
  CPU_ZERO (&own);
  CPU_SET (cpu, &own);
  sched_setaffinity (0, sizeof own, &own);
  for (uint64_t last = now (), next;; last = next)
    if ((next = now ()) - last > *longest)
      *longest = next - last;
}

/* Python calls this too.  The thread that watches has CPU to itself.  */

void
spin (int threads, const char *file, int cpu)
{
  alarm (LIFE_SECONDS);
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  uint64_t *longest = mmap (NULL, sizeof *longest, PROT_READ | PROT_WRITE,
			    MAP_SHARED, open (file, O_RDWR), 0);
#pragma omp parallel num_threads(threads)
#pragma omp master
  watch_clock (longest, cpu);
}

int
main (int argc, char **argv)
{
  if (argc == 4)
    spin (atoi (argv[1]), argv[2], atoi (argv[3]));
  return 2;
}
