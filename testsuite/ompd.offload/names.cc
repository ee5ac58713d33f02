/* Hangs with the data of C++ objects mapped.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <cstdio>
#include <sys/prctl.h>
#include <unistd.h>
#include <vector>

struct Solver
{
  std::vector<double> cells = std::vector<double> (7);

  void
  run ()
  {
    double *data = cells.data ();
#pragma omp target enter data map(to : data [0:7])
    data = nullptr;
    std::puts ("hanging");
    std::fflush (stdout);
    sleep (600);
  }
};

int
main ()
{
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::vector<float> forces (30);
  float *data = forces.data ();
#pragma omp target enter data map(to : data [0:30])
  data = nullptr;
  Solver ().run ();
}
