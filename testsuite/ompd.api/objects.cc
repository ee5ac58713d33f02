/* C++: copy constructors, exceptions, lambdas and std::thread.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <stdexcept>
#include <thread>

namespace
{

/* libgomp copies a task's objects before the task begins.  */
struct witness
{
  witness () = default;
  witness (const witness &other) : copies (other.copies + 1) {}
  int copies = 0;
};

template <typename Body>
void
in_team (Body body)
{
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
    body (member);
  }
  REGION_ENDED (region);
}

void
copy_into_tasks (truth_t parent)
{
  witness object;
  for (bool deferred : { false, true })
    {
#pragma omp task firstprivate(object) if (deferred)
      {
	TASK (child, parent);
	try
	  {
	    throw std::runtime_error (std::to_string (object.copies));
	  }
	catch (const std::exception &)
	  {
	    HERE ();
	  }
      }
#pragma omp taskloop firstprivate(object) grainsize(1) if (deferred)
      for (int i = 0; i < 2; i++)
	{
	  TASK (chunk, parent);
	  object.copies++;
	}
    }
#pragma omp taskwait
}

}

int
main ()
{
  copy_into_tasks (HERE ());
  in_team (copy_into_tasks);
  std::thread ([] { in_team ([] (truth_t) { HERE (); }); }).join ();
  truth_wait_for_threads (2);
  HERE ();
}
