/* Threads, forks and loads of libgomp that come and go must leave nothing
   behind: churn LIBRARY SCENE ROUNDS.  LIBRARY is work.c, which brings libgomp
   in.  It prints by how many bytes the heap and the mappings have grown.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <dlfcn.h>
#include <err.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Rounds that fill glibc's caches before anything is measured.  */
#define WARM_UP 64

static const char *path;
static void *library;
static void *(*work) (void *);

static void
load (void)
{
  library = dlopen (path, RTLD_NOW);
  if (library == NULL)
    errx (1, "%s", dlerror ());
  work = dlsym (library, "work");
}

static void
one_thread (void)
{
  pthread_t thread;
  if (pthread_create (&thread, NULL, work, NULL) != 0)
    errx (1, "no thread");
  pthread_join (thread, NULL);
}

static void
one_fork (void)
{
  int status;
  if (fork () == 0)
    _exit (library != NULL && work (NULL) != NULL);
  if (wait (&status) < 0 || status != 0)
    errx (1, "the child has failed");
}

/* What libgomp left registered with glibc would crash the fork.  */

static void
one_load (void)
{
  one_thread ();
  dlclose (library);
  library = NULL;
  if (dlopen ("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL)
    errx (1, "libgomp is not unloaded");
  one_fork ();
  load ();
}

static long
mapped_bytes (void)
{
  long pages;
  FILE *file = fopen ("/proc/self/statm", "r");
  if (file == NULL || fscanf (file, "%ld", &pages) != 1)
    err (1, "statm");
  fclose (file);
  return pages * getpagesize ();
}

int
main (int, char **argv)
{
  void (*round) (void) = strcmp (argv[2], "threads") == 0 ? one_thread
			 : strcmp (argv[2], "forks") == 0 ? one_fork
							  : one_load;
  mallopt (M_ARENA_MAX, 1);
  path = argv[1];
  load ();
  for (int i = 0; i < WARM_UP; i++)
    round ();

  long mapped = mapped_bytes (), heap = mallinfo2 ().uordblks;
  for (int i = atoi (argv[3]); i > 0; i--)
    round ();
  heap = mallinfo2 ().uordblks - heap;
  printf ("heap %ld\nmapped %ld\n", heap, mapped_bytes () - mapped);
  return 0;
}
