/* Run the main function of each library among the arguments, in a thread each.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <dlfcn.h>
#include <pthread.h>

static void *
run (void *path)
{
  ((int (*) (void)) dlsym (dlopen (path, RTLD_LAZY), "main")) ();
  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t thread;
  for (int i = 2; i < argc; i++)
    pthread_create (&thread, NULL, run, argv[i]);
  run (argv[1]);
  return 1;
}
