/* Hangs in the way that its argument names, after printing the truth about its
   mappings: a line of device, name, host and device address, size and count.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

struct grid
{
  int rows, columns;
  double cells[12], spare[4];
};

#pragma omp declare target
char flag;
double table[6];

static void
hang (void)
{
  puts ("hanging");
  fflush (stdout);
  for (;;)
    pause ();
}
#pragma omp end declare target

int linked[3], unused_link[3];
#pragma omp declare target link(linked, unused_link)

static float weights[100], never_mapped[4];
static const char *held_step;

void
on_plugin_step (const char *step)
{
  if (held_step != NULL && strstr (step, held_step))
    hang ();
}

static void
tell (int device, const char *name, void *host, size_t size, const char *count)
{
  void *there = host;
#pragma omp target data device(device) use_device_ptr(there)
  printf ("%d %s %p %p %zu %s\n", device, name, host, there, size, count);
}

static void
in_team (void)
{
  int local[10] = { 0 };
  struct grid grid = { 0 };
  double *heap = calloc (50, sizeof *heap);
  long *bound = calloc (2, sizeof *bound);
  omp_target_associate_ptr (bound, omp_target_alloc (16, 1), 16, 0, 1);

#pragma omp target enter data device(1) map(to : weights)
#pragma omp target enter data device(1) map(to : weights)
#pragma omp target enter data device(0) map(to : weights [10:5], linked)
#pragma omp target enter data device(1) map(to : grid.rows, grid.cells)
#pragma omp target data device(1) map(heap [8:16], local, grid.cells)
  {
    tell (0, "weights[10:5]", weights + 10, 5 * sizeof *weights, "1");
    tell (0, "linked", linked, sizeof linked, "1");
    tell (1, "weights", weights, sizeof weights, "3");
    tell (1, "grid.rows", &grid.rows, sizeof grid.rows, "2");
    tell (1, "grid.cells", grid.cells, sizeof grid.cells, "2");
    tell (1, "heap[8:16]", heap + 8, 16 * sizeof *heap, "1");
    tell (1, "local", local, sizeof local, "1");
    tell (1, "bound[0:2]", bound, 16, "infinite");
    for (int device = 0; device < 2; device++)
      {
	tell (device, "flag", &flag, 1, "infinite");
	tell (device, "table", table, sizeof table, "infinite");
      }

#pragma omp parallel num_threads(3)
    if (omp_get_thread_num () == 1)
#pragma omp target device(1) map(weights) /* in a team */
      {
	weights[0]++;
	hang ();
      }
  }
}

static void
without_waiting (void)
{
#pragma omp target nowait device(1) depend(out : weights) /* first task */
  hang ();
#pragma omp target nowait device(0) depend(in : weights) /* second task */
  weights[0] = never_mapped[0];
#pragma omp taskwait
}

/* The plugin hangs in STEP.  */

static void
in_region (const char *step)
{
  held_step = step;
#pragma omp target map(weights) /* copying */
  weights[0]++;
}

static void
in_data (const char *how)
{
#pragma omp target enter data map(to : weights)
  held_step = "2";
  if (strcmp (how, "update") == 0)
    {
#pragma omp target update from(weights)
    }
#pragma omp target exit data map(from : weights)
}

static void
on_host (int wanted)
{
#pragma omp target if (wanted) /* falling back */
  hang ();
}

/* Mapped in this order, they make a tree as deep as it is large.  */

static void
with_many (int count)
{
  int *many = calloc (count, sizeof *many);
  for (int i = 0; i < count; i++)
    {
#pragma omp target enter data map(to : many [i:1])
    }
  hang ();
}

int
main (int argc, char **argv)
{
  prctl (PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  alarm (600);
  const char *how = argv[1], *detail = argv[argc - 1];
  if (strcmp (how, "team") == 0)
    in_team ();
  else if (strcmp (how, "nowait") == 0)
    without_waiting ();
  else if (strcmp (how, "region") == 0)
    in_region (detail);
  else if (strcmp (how, "data") == 0)
    in_data (detail);
  else if (strcmp (how, "host") == 0)
    on_host (atoi (detail));
  else if (strcmp (how, "many") == 0)
    with_many (atoi (detail));
  else
    {
      in_region (NULL);
#pragma omp target nowait map(weights)
      weights[0]++;
#pragma omp taskwait
    }
  return weights[0] != 2;
}
