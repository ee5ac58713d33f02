/* Threads in system calls that any stop would make fail, beside a team that is
   "busy" or "stuck" on a lock on the heap.  It ends if such a call returns.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define SECONDS 900

struct mesh
{
  long cells;
  omp_lock_t guard;
};

static void *
await_event (void *unused __attribute__ ((unused)))
{
  struct epoll_event event;
  epoll_wait (epoll_create1 (0), &event, 1, -1);
  _exit (1);
}

static void *
await_signal (void *unused __attribute__ ((unused)))
{
  sigset_t set;
  sigemptyset (&set);
  sigaddset (&set, SIGUSR2);
  sigtimedwait (&set, NULL, &(struct timespec){ SECONDS, 0 });
  _exit (2);
}

static void *
await_message (void *unused __attribute__ ((unused)))
{
  int ends[2];
  char byte;
  struct timeval limit = { SECONDS, 0 };
  socketpair (AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt (ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  _exit (3 + (read (ends[0], &byte, 1) > 0));
}

static void
refine (struct mesh *mesh, int is_stuck)
{
  omp_set_lock (&mesh->guard);
  if (is_stuck)
    omp_set_lock (&mesh->guard);
  for (;;)
    __atomic_add_fetch (&mesh->cells, 1, __ATOMIC_RELAXED);
}

int
main (int argc, char **argv)
{
  pthread_t thread;
  struct mesh *mesh = calloc (1, sizeof *mesh);
  alarm (SECONDS);
  pthread_create (&thread, NULL, await_event, NULL);
  pthread_create (&thread, NULL, await_signal, NULL);
  pthread_create (&thread, NULL, await_message, NULL);
  omp_init_lock (&mesh->guard);
#pragma omp parallel num_threads(2)
  refine (mesh, argc > 1 && strcmp (argv[1], "stuck") == 0);
  free (mesh);
  return 0;
}
