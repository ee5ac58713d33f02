/* Threads that end in every way.  Each has a stack that is then unmapped,
   with its thread-local data, so an entry that stayed behind would show.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "truth.h"
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define STACK_SIZE (1 << 20)

static int ready;
static pthread_key_t key;

static void
use_lock (void *)
{
  omp_lock_t lock;
  omp_init_lock (&lock);
  omp_set_lock (&lock);
}

static void
end_by_return (void)
{
  truth_set (&ready);
}

static void
end_by_exit (void)
{
  truth_set (&ready);
  pthread_exit (NULL);
}

static void
end_by_cancel (void)
{
  truth_set (&ready);
  for (;;)
    pause ();
}

static void (*end) (void);

static void *
after_lock (void *)
{
  use_lock (NULL);
  end ();
  return NULL;
}

static void *
after_team (void *)
{
#pragma omp parallel num_threads(2)
  use_lock (NULL);
  end ();
  return NULL;
}

/* libgomp itself aborts if a thread ends inside a region.  */

static void *
in_task (void *)
{
#pragma omp task if (0)
  end ();
  return NULL;
}

/* The thread first uses OpenMP in a destructor of the program's, or uses it
   again there after libgomp's own has run.  */

static void *
first_in_destructor (void *)
{
  pthread_setspecific (key, &key);
  end ();
  return NULL;
}

static void *
again_in_destructor (void *)
{
  use_lock (NULL);
  return first_in_destructor (NULL);
}

static void
run_thread (void *(*body) (void *) )
{
  void *stack = mmap (NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t attributes;
  pthread_attr_init (&attributes);
  pthread_attr_setstack (&attributes, stack, STACK_SIZE);
  pthread_t thread;
  ready = 0;
  pthread_create (&thread, &attributes, body, NULL);
  truth_wait_for (&ready);
  if (end == end_by_cancel)
    pthread_cancel (thread);
  pthread_join (thread, NULL);
  truth_wait_for_threads (1);
  munmap (stack, STACK_SIZE);
  HERE ();
}

int
main (void)
{
  void (*const ends[]) (void) = { end_by_return, end_by_exit, end_by_cancel };
  pthread_key_create (&key, use_lock);
  for (int i = 0; i < 3; i++)
    {
      end = ends[i];
      run_thread (after_lock);
      run_thread (after_team);
      run_thread (first_in_destructor);
      run_thread (again_in_destructor);
      run_thread (in_task);
    }
  return 0;
}
