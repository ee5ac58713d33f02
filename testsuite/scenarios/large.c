/* A deadlock in a process with far more memory than a look copies.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MIB (1L << 20)

struct node
{
  struct node *next;
  char payload[100];
};

struct mesh
{
  struct node *nodes;
  omp_lock_t *stripes;
};

static void
tell_time (int number __attribute__ ((unused)))
{
  struct timespec now;
  clock_gettime (CLOCK_MONOTONIC, &now);
  printf ("%f %d\n", now.tv_sec + now.tv_nsec / 1e9, gettid ());
  fflush (stdout);
}

static void
refine (struct mesh *mesh)
{
  omp_set_lock (&mesh->stripes[20000]);
  omp_set_lock (&mesh->stripes[20000]);
}

/* Most of this frame is never touched, but no look can know.  */

static void *
assemble (void *mesh)
{
  volatile char matrix[1500 * MIB];
  matrix[0] = 1;
  refine (mesh);
  return matrix[0] ? NULL : mesh;
}

static void *
solve (void *mesh)
{
  assemble (mesh);
  return NULL;
}

int
main (int argc, char **argv)
{
  struct mesh *mesh = calloc (1, sizeof *mesh);
  mesh->stripes = calloc (30000, sizeof *mesh->stripes);
  signal (SIGUSR1, tell_time);
  if (argc > 1 && strcmp (argv[1], "stack") == 0)
    {
      pthread_t thread;
      pthread_attr_t attributes;
      pthread_attr_init (&attributes);
      pthread_attr_setstacksize (&attributes, 1600 * MIB);
      pthread_create (&thread, &attributes, solve, mesh);
      pthread_join (thread, NULL);
    }
  for (long i = 0; i < 200 * MIB / (long) sizeof (struct node); i++)
    {
      struct node *node = malloc (sizeof *node);
      node->next = mesh->nodes;
      mesh->nodes = node;
    }
  refine (mesh);
  return 0;
}
