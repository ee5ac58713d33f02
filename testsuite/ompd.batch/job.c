/* Programs that a watcher must leave alone or catch, chosen by name.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "cases.h"
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static omp_lock_t lock;
static int *volatile nowhere;
static sigjmp_buf recovery;

/* Print what a program can learn of its own circumstances.  */

static void
describe (void)
{
  for (int number = 1; number < 32; number++)
    {
      struct sigaction action;
      sigaction (number, NULL, &action);
      printf ("%d:%p:%x ", number, (void *) action.sa_handler,
	      action.sa_flags);
    }
  int reaps = 0;
  prctl (PR_GET_CHILD_SUBREAPER, &reaps);
  printf ("\nsubreaper %d, group leader %d\n", reaps, getpgrp () == getpid ());
  printf ("childless %d\n",
	  waitpid (-1, NULL, WNOHANG) < 0 && errno == ECHILD);
  printf ("first free descriptor %d\n", dup (1));
}

/* The team waits for input.  A debugger's stop would break epoll_wait.  */

static void
await_input (void)
{
#pragma omp parallel num_threads(3)
#pragma omp master
  {
    struct epoll_event event = { .events = EPOLLIN };
    int poller = epoll_create1 (0);
    epoll_ctl (poller, EPOLL_CTL_ADD, 0, &event);
    say ("ready");
    while (epoll_wait (poller, &event, 1, -1) < 0)
      say ("interrupted");
  }
}

static void
checkpoint (int number)
{
  _exit (number == SIGUSR1 ? 42 : 43);
}

static void
handle_warning (void)
{
  signal (SIGUSR1, checkpoint);
  if (signal (SIGUSR1, checkpoint) == checkpoint)
    await_input ();
}

static void
ignore_warning (void)
{
  signal (SIGUSR2, SIG_IGN);
  await_input ();
}

static void
recover (int number, siginfo_t *info, void *context)
{
  siglongjmp (recovery, number == info->si_signo && context != NULL ? 1 : 2);
}

static void
survive_fault (void)
{
  struct sigaction action
      = { .sa_sigaction = recover, .sa_flags = SA_SIGINFO };
  sigaction (SIGSEGV, &action, NULL);
  switch (sigsetjmp (recovery, 1))
    {
    case 0:
      *nowhere = 1;
      break;
    case 1:
      say ("recovered");
    }
}

static void
complain (int number)
{
  if (number == SIGSEGV)
    say ("handler ran");
}

/* The handler returns, and the fault comes again.  */

static void
one_shot_handler (void)
{
  struct sigaction action
      = { .sa_handler = complain, .sa_flags = SA_RESETHAND };
  sigaction (SIGSEGV, &action, NULL);
#pragma omp parallel num_threads(2)
#pragma omp master
  *nowhere = 2;
}

static void *
abort_thread (void *unused)
{
  abort ();
  return unused;
}

/* Given input while the abort is held back, main returns.  */

static void
exit_after_abort (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, abort_thread, NULL);
  getchar ();
}

/* As a pool of worker processes is shut down.  */

static void
end_own_child (void)
{
  pid_t child = fork ();
  if (child == 0)
    pause ();
  int status;
  kill (child, SIGTERM);
  waitpid (child, &status, 0);
  printf ("signal %d\n", WTERMSIG (status));
}

static void *
keep_busy (void *unused)
{
  for (;;)
    usleep (20000);
  return unused;
}

/* Stuck, with a thread beside it that never is.  */

static void
stuck_but_busy (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, keep_busy, NULL);
  omp_set_lock (&lock);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    omp_set_lock (&lock);
}

static void
close_outputs (void)
{
  close (1);
  close (2);
  getchar ();
}

static const struct test_case cases[]
    = { CASE (describe),	 CASE (await_input),   CASE (handle_warning),
	CASE (ignore_warning),	 CASE (survive_fault), CASE (one_shot_handler),
	CASE (exit_after_abort), CASE (end_own_child), CASE (stuck_but_busy),
	CASE (close_outputs) };

int
main (int argc, char **argv)
{
  omp_init_lock (&lock);
  RUN_CASE (cases, argc, argv);
  return 0;
}
