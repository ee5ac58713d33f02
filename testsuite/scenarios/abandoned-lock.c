/* An early return skips omp_unset_lock; the holder goes on to the end of the
   region.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>

static omp_lock_t table_lock;
static int rows;

__attribute__ ((noinline)) static void
insert (int key)
{
  omp_set_lock (&table_lock);
  if (key < 0)
    return;
  rows++;
  omp_unset_lock (&table_lock);
}

int
main (void)
{
  omp_init_lock (&table_lock);
#pragma omp parallel num_threads(4)
  {
    int me = omp_get_thread_num ();
    if (me == 2)
      insert (-1);
#pragma omp barrier
    if (me != 2)
      insert (me);
  }
  printf ("%d\n", rows);
  return 0;
}
