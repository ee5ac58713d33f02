/* A lambda throws in a template's parallel loop, and the handler is outside.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <vector>

template <typename Body>
const char *
for_all (int count, Body body)
{
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < count; i++)
    body (i);
  return "done";
}

int
main ()
{
  std::vector<int> cells (7);
  try
    {
      for_all (8, [&] (int i) { cells.at (i) = i; });
    }
  catch (...)
    {
      return 1;
    }
}
