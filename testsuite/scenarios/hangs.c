/* More ways to hang or crash.  The argument picks one.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__ ((noipa))

void library_smooth (double *field, int size);

static omp_lock_t queue_lock, cache_lock;
static pthread_barrier_t both_hold;
static volatile int counter;
static double grid[3][100];
static const char *argument;

static void
forever (void)
{
  for (;;)
    pause ();
}

/* Three iterations on two threads: one thread meets a barrier more.  */
static void
library_barrier (void)
{
#pragma omp parallel for num_threads(2)
  for (int row = 0; row < 3; row++)
    library_smooth (grid[row], 100);
}

static NOINLINE void
wait_for_partner (volatile int *ready)
{
  while (!*ready)
    sleep (1000);
}

static void
short_team (void)
{
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    {
      volatile int ready = 0;
#pragma omp parallel num_threads(2) /* inner */
      if (omp_get_thread_num () == 0)
	wait_for_partner (&ready);
      else
	ready = 1;
    }
}

static void *
serve (void *reversed)
{
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num () == 1)
    {
      omp_set_lock (reversed ? &cache_lock : &queue_lock);
      pthread_barrier_wait (&both_hold);
      omp_set_lock (reversed ? &queue_lock : &cache_lock); /* second */
      counter++;
    }
  return NULL;
}

static void
two_pools (void)
{
  pthread_t first, second;
  pthread_barrier_init (&both_hold, NULL, 2);
  pthread_create (&first, NULL, serve, NULL);
  pthread_create (&second, NULL, serve, &first);
  pthread_join (first, NULL);
}

static void *
crowd (void *unused)
{
#pragma omp parallel num_threads(omp_get_num_procs() + 1)
  forever ();
  return unused;
}

static void
many_pools (void)
{
  pthread_t thread;
  for (int i = 0; i < 3; i++)
    pthread_create (&thread, NULL, crowd, NULL);
  forever ();
}

static void
wait_in_copy (void *unused __attribute__ ((unused)))
{
  forever ();
}

/* The argument is a copy of libgomp under another name.  */
static void
second_runtime (void)
{
  void *copy = dlopen (argument, RTLD_NOW | RTLD_DEEPBIND);
  void (*parallel) (void (*) (void *), void *, unsigned, unsigned)
      = dlsym (copy, "GOMP_parallel");
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    parallel (wait_in_copy, NULL, 2, 0);
}

static void
skipped_source (void)
{
#pragma omp parallel for ordered(1) num_threads(2) schedule(static, 1)
  for (int i = 0; i < 2; i++)
    {
#pragma omp ordered depend(sink : i - 1)
      if (i == 0)
	continue;
      counter++;
#pragma omp ordered depend(source)
    }
}

static NOINLINE void
print_in_order (void)
{
#pragma omp for ordered schedule(static, 1) nowait
  for (int i = 0; i < 4; i++)
#pragma omp ordered
    counter++;
}

static void
missing_turn (void)
{
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 0)
    print_in_order ();
}

static void
lock_over_taskwait (void)
{
  volatile int started = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    omp_set_lock (&queue_lock);
#pragma omp task shared(started) /* consumer */
    {
      started = 1;
      omp_set_lock (&queue_lock); /* in the task */
      counter++;
    }
    while (!started)
      usleep (1000);
#pragma omp taskwait
    omp_unset_lock (&queue_lock);
  }
}

static void
lock_over_barrier (void)
{
#pragma omp parallel num_threads(3)
  {
    omp_set_lock (&queue_lock);
#pragma omp barrier
    omp_unset_lock (&queue_lock);
  }
}

static NOINLINE void
synchronise (void)
{
#pragma omp barrier /* tail call */
}

static void
barrier_in_task (void)
{
#pragma omp parallel num_threads(2)
#pragma omp single nowait
#pragma omp task
  synchronise ();
}

static void
only_a_barrier (void)
{
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    synchronise ();
}

static void *
take_and_leave (void *lock)
{
  omp_set_lock (lock);
  return NULL;
}

static void
holder_ended (void)
{
  pthread_t thread;
  pthread_create (&thread, NULL, take_and_leave, &cache_lock);
  pthread_join (thread, NULL);
  omp_set_lock (&cache_lock);
}

static void
holder_idle (void)
{
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    omp_set_lock (&cache_lock);
  omp_set_lock (&cache_lock); /* after the region */
  counter++;
}

static void
uninitialised_lock (void)
{
  memset (&cache_lock, 0x55, sizeof cache_lock);
  omp_set_lock (&cache_lock);
}

static void
slow_holder (void)
{
#pragma omp parallel num_threads(3)
#pragma omp critical
  forever ();
}

static void
slow_reader (void)
{
  int ends[2];
  char line[8];
  if (pipe (ends) == 0)
#pragma omp parallel num_threads(2)
#pragma omp master
    if (fgets (line, sizeof line, fdopen (ends[0], "r")) != NULL)
      puts (line);
}

static void
quiet_child (void)
{
#pragma omp parallel num_threads(3)
  counter++;
  pid_t child = fork ();
  if (child != 0)
    {
      printf ("%d\n", (int) child);
      fflush (stdout);
    }
  forever ();
}

static NOINLINE int
descend (int depth)
{
  volatile int local = depth;
  return depth < 0 ? 0 : descend (depth + 1) + local;
}

static void
recursion (void)
{
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    counter = descend (0);
}

static NOINLINE void
check_input (int size)
{
  if (size < 0)
    abort ();
}

static void
orphan_aborts (void)
{
#pragma omp parallel num_threads(1)
#pragma omp task /* parent */
  {
#pragma omp task /* orphan */
    check_input (-1);
  }
}

static void
ring (void)
{
  int size = atoi (argument);
  omp_lock_t *forks = calloc (size, sizeof *forks);
#pragma omp parallel num_threads(size)
  {
    omp_set_lock (&forks[omp_get_thread_num ()]);
#pragma omp barrier
    omp_set_lock (&forks[(omp_get_thread_num () + 1) % size]);
    counter++;
  }
  free (forks);
}

static void
long_queue (void)
{
#pragma omp parallel num_threads(atoi(argument))
  {
    omp_set_lock (&queue_lock);
    omp_set_lock (&queue_lock); /* again */
    counter++;
  }
}

static NOINLINE void
take_queue (void)
{
  omp_set_lock (&queue_lock);
  counter++;
}

/* Stacks that differ in one return address alone.  */
static void
two_callers (void)
{
  omp_set_lock (&queue_lock);
#pragma omp parallel num_threads(6)
  {
    if (omp_get_thread_num () % 2)
      {
	take_queue (); /* odd */
	grid[0][0] = 1;
      }
    else
      {
	take_queue (); /* even */
	counter++;
      }
  }
}

static void
on_signal (int number)
{
  take_queue (); /* in the handler */
  counter += number;
}

/* A worker's handler runs on a stack that lies above the worker's own.  */
static void
handler_elsewhere (void)
{
  char room[1 << 16];
  stack_t stack = { .ss_sp = room, .ss_size = sizeof room };
  struct sigaction action
      = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
  sigaction (SIGUSR1, &action, NULL);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num () == 1)
    {
      sigaltstack (&stack, NULL);
      take_queue ();
      raise (SIGUSR1);
      counter++;
    }
}

static void
many_tasks (void)
{
  int count = atoi (argument);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t event __attribute__ ((unused));
#pragma omp task detach(event) depend(out : counter)
    counter++;
    for (int i = 0; i < count; i++)
#pragma omp task depend(in : counter)
      grid[0][0] = counter;
  }
}

#define CASE(function)  \
  {                     \
#function, function \
  }

static const struct
{
  const char *name;
  void (*run) (void);
} cases[] = { CASE (library_barrier),	CASE (short_team),
	      CASE (two_pools),		CASE (many_pools),
	      CASE (second_runtime),	CASE (skipped_source),
	      CASE (missing_turn),	CASE (lock_over_taskwait),
	      CASE (lock_over_barrier), CASE (barrier_in_task),
	      CASE (only_a_barrier),	CASE (holder_ended),
	      CASE (holder_idle),	CASE (uninitialised_lock),
	      CASE (slow_holder),	CASE (slow_reader),
	      CASE (quiet_child),	CASE (recursion),
	      CASE (orphan_aborts),	CASE (ring),
	      CASE (long_queue),	CASE (many_tasks),
	      CASE (two_callers),	CASE (handler_elsewhere) };

int
main (int argc, char **argv)
{
  omp_init_lock (&queue_lock);
  omp_init_lock (&cache_lock);
  argument = argv[argc - 1];
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (argc > 1 && strcmp (argv[1], cases[i].name) == 0)
      cases[i].run ();
  return 0;
}
