/* Teams on the host, and target regions that fall back to it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <omp.h>

static void
work (truth_t parent)
{
#pragma omp task
  {
    TASK (child, parent);
  }
#pragma omp taskwait
  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
  }
  REGION_ENDED (region);
}

static void
teams (void)
{
  truth_t region = REGION (ompd_generator_teams);
#pragma omp teams num_teams(3) thread_limit(2)
  {
    TASK (initial, region);
    work (initial);
  }
  REGION_ENDED (region);
}

static void
targets (void)
{
  truth_t region = REGION (ompd_generator_target);
#pragma omp target
  {
    TASK (initial, region);
    work (initial);
  }
  REGION_ENDED (region);

  region = REGION (TRUTH_TARGET_NOWAIT);
#pragma omp target nowait
  {
    TASK (initial, region);
    work (initial);
  }
#pragma omp taskwait
  REGION_ENDED (region);
}

int
main (void)
{
  teams ();

  truth_t region = REGION (ompd_generator_parallel);
#pragma omp parallel num_threads(2)
  {
    TASK (member, region);
#pragma omp task if (0)
    {
      TASK (child, member);
      targets ();
    }
  }
  REGION_ENDED (region);

  /* Last, since libgomp itself reads freed memory at the end of any region
     that comes after a deferred target task in serial code.  */
  targets ();
  return 0;
}
