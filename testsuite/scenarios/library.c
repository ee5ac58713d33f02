/* A library whose routine expects to be called by a whole team.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

void
library_smooth (double *field, int size)
{
#pragma omp for
  for (int i = 0; i < size; i++)
    field[i] += 1;
}
