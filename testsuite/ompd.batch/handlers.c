/* Programs that print what they learn of their signals, stacks and children.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#define _GNU_SOURCE
#include "cases.h"
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Old programs call these.  */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static volatile int calls;
static char own_stack[1 << 16];
static char *page;

static void
count (int number __attribute__ ((unused)))
{
  calls++;
}

static const char *
name_of (sighandler_t handler)
{
  return (handler == SIG_DFL	? "default"
	  : handler == SIG_IGN	? "ignore"
	  : handler == SIG_HOLD ? "hold"
	  : handler == count	? "count"
				: "other");
}

static void
show (int number, sighandler_t old)
{
  struct sigaction action;
  sigaction (number, NULL, &action);
  printf ("%d: was %s, is %s with %#x, masks itself %d, after %d calls\n",
	  number, name_of (old), name_of (action.sa_handler), action.sa_flags,
	  sigismember (&action.sa_mask, number), calls);
}

static void
old_routines (void)
{
  static const int numbers[] = { SIGTERM, SIGSEGV, SIGUSR2, SIGALRM };
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    {
      int number = numbers[i];
      show (number, sigset (number, count));
      raise (number);
      show (number, sigset (number, SIG_HOLD));
      show (number, sigset (number, SIG_DFL));
      show (number, signal (number, count));
      siginterrupt (number, 1);
      show (number, NULL);
      show (number, signal (number, count));
      siginterrupt (number, 0);
      show (number, sysv_signal (number, count));
      raise (number);
      show (number, NULL);
      show (number, ssignal (number, SIG_IGN));
      show (number, signal (number, SIG_DFL));
    }
}

/* Say on which stack this runs, and use a great deal of an ordinary one.  */

static void
tell_stack (int number)
{
  char here;
  int is_on_own = (size_t) &here - (size_t) own_stack < sizeof own_stack;
  volatile char scratch[is_on_own ? 1 : 1 << 19];
  for (int i = sizeof scratch - 1; i >= 0; i -= 1024)
    scratch[i] = number;
  printf ("signal %d, on the signal stack %d\n", number, is_on_own);
  mprotect (page, 1, PROT_WRITE);
}

static void
provoke (int flags)
{
  struct sigaction action = { .sa_handler = tell_stack, .sa_flags = flags };
  sigset_t alarm, none, mask;
  stack_t stack;
  sigemptyset (&none);
  sigemptyset (&alarm);
  sigaddset (&alarm, SIGALRM);
  for (int i = 0; i < 2; i++)
    {
      sigaction (SIGSEGV, &action, NULL);
      sigaction (SIGALRM, &action, NULL);
      mprotect (page, 1, PROT_NONE);
      *(volatile char *) page = 1;
      pthread_sigmask (SIG_BLOCK, &alarm, NULL);
      raise (SIGALRM);
      sigsuspend (&none);
      pthread_sigmask (SIG_UNBLOCK, &alarm, &mask);
      sigaltstack (NULL, &stack);
      printf ("blocked %d, stack %#x of %zu\n", sigismember (&mask, SIGALRM),
	      stack.ss_flags, stack.ss_size);
    }
}

static void
stacks (void)
{
  page = mmap (NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp parallel for ordered num_threads(2) schedule(static, 1)
  for (int thread = 0; thread < 2; thread++)
#pragma omp ordered
    for (int has_stack = 0; has_stack < 2; has_stack++)
      {
	stack_t stack = { .ss_sp = own_stack, .ss_size = sizeof own_stack };
	if (has_stack)
	  sigaltstack (&stack, NULL);
	provoke (0);
	provoke (SA_ONSTACK);
	provoke (SA_ONSTACK | SA_NODEFER | SA_RESETHAND);
      }
}

static void
own_signals (void)
{
  signal (SIGUSR1, count);
  signal (SIGUSR2, count);
  signal (SIGTERM, count);
  kill (0, SIGUSR1);
  if (fork () == 0)
    {
      kill (0, SIGTERM);
      sleep (1);
      _exit (0);
    }
  wait (NULL);
  timer_t timer;
  struct sigevent event = { .sigev_signo = SIGUSR2 };
  timer_create (CLOCK_MONOTONIC, &event, &timer);
  timer_settime (timer, 0, &(struct itimerspec){ .it_value = { 0, 1 } }, NULL);
  while (calls < 3)
    usleep (1000);
  sleep (1);
}

static long
address_space (void)
{
  long pages = 0;
  FILE *file = fopen ("/proc/self/statm", "r");
  if (fscanf (file, "%ld", &pages) != 1)
    abort ();
  fclose (file);
  return pages * getpagesize () / 1024;
}

static void
hundred_threads (void)
{
  long before = address_space ();
#pragma omp parallel num_threads(101)
  calls = 1;
  printf ("%ld\n", address_space () - before);
}

static void
children_abort (void)
{
  for (int i = 0; i < 20; i++)
    {
      int status;
      if (fork () == 0)
	abort ();
      wait (&status);
      calls += WTERMSIG (status) == SIGABRT;
    }
  printf ("%d\n", calls);
}

int
main (int argc, char **argv)
{
  static const struct test_case cases[]
      = { CASE (old_routines), CASE (stacks), CASE (own_signals),
	  CASE (hundred_threads), CASE (children_abort) };
  RUN_CASE (cases, argc, argv);
  return 0;
}
