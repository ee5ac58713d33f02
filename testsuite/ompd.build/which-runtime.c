/* Use OpenMP and its offload plugins, and list the libraries that are loaded.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include <link.h>
#include <omp.h>
#include <stdio.h>

static int
print_name (struct dl_phdr_info *library, size_t size, void *data)
{
  (void) size;
  (void) data;
  puts (library->dlpi_name);
  return 0;
}

int
main (void)
{
  int members = 0;
#pragma omp parallel num_threads(2)
#pragma omp critical
  members++;

  printf ("%d devices\n", omp_get_num_devices ());
  dl_iterate_phdr (print_name, NULL);
  return members != 2;
}
