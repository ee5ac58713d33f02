/* A handler of SIGSEGV maps pages in, as garbage collectors and checkpoint
   libraries do.  It needs a large stack. SPDX-License-Identifier:
   GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <signal.h>
#include <sys/mman.h>

static volatile char *page;

static void
map_in (int signal_number)
{
  volatile char scratch[1 << 20];
  for (int i = sizeof scratch - 1; i >= 0; i -= 4096)
    scratch[i] = signal_number;
  mprotect ((void *) page, 4096, PROT_READ | PROT_WRITE);
}

int
main (void)
{
  page = mmap (0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal (SIGSEGV, map_in);
#pragma omp parallel num_threads(2)
#pragma omp masked
  for (double start = omp_get_wtime (); omp_get_wtime () - start < 4;)
    {
      *page = 1;
      mprotect ((void *) page, 4096, PROT_NONE);
    }
  return 0;
}
