/* Load a program that was built as a library, as Python loads a module, and
   run its main.  This one has no OpenMP of its own.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include <dlfcn.h>
#include <err.h>

int
main (int, char **argv)
{
  void *library = dlopen (argv[1], RTLD_NOW | RTLD_LOCAL);
  if (library == 0)
    errx (1, "%s", dlerror ());
  int (*start) (void) = dlsym (library, "main");
  return start ();
}
