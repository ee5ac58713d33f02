/* The region's first instruction is code from a header, once it is optimised.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <mutex>

static std::mutex results;

int
main ()
{
#pragma omp parallel num_threads(3)
  {
    std::lock_guard<std::mutex> guard (results);
#pragma omp barrier
  }
}
