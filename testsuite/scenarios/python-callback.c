/* A Python extension whose workers call back while its caller has the GIL.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>

int PyGILState_Ensure (void);
void PyGILState_Release (int);

__attribute__ ((noinline)) static void
report_progress (void)
{
  PyGILState_Release (PyGILState_Ensure ());
}

void
train (void)
{
#pragma omp parallel num_threads(3)
  report_progress ();
}
