/* A library that leaves a worker behind, for its user to unload libgomp under.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

int calls;

void
work (void)
{
#pragma omp parallel num_threads(2)
#pragma omp atomic
  calls++;
}
