/* An LD_AUDIT module that makes LD_LIBRARY_PATH alone choose libgomp.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* An RPATH outranks LD_LIBRARY_PATH.  LD_PRELOAD would outrank both, but it
   starts libgomp in every process and too early: before a Python script has
   set OMP_NUM_THREADS, and binding a job's shell to one CPU.

   This module links to nothing, so that no second C library is loaded.  */

#define _GNU_SOURCE
#include <link.h>
#include <stddef.h>

static const char runtime_name[] = "libgomp.so.1";

/* Return the last part of PATH if it is libgomp's name, else NULL.  */

static const char *
runtime_name_in (const char *path)
{
  const char *name = path;
  for (; *path != '\0'; path++)
    if (*path == '/')
      name = path + 1;
  for (size_t i = 0; i < sizeof runtime_name; i++)
    if (name[i] != runtime_name[i])
      return NULL;
  return name;
}

unsigned int
la_version (unsigned int version)
{
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* The loader is about to try PATH, for the reason ORIGIN.  Return what to try
   instead, or NULL to pass it over.  */

char *
la_objsearch (const char *path, uintptr_t *cookie __attribute__ ((unused)),
	      unsigned int origin)
{
  const char *name = runtime_name_in (path);
  if (name != NULL && origin == LA_SER_RUNPATH)
    return NULL;
  return (char *) (name != NULL && origin == LA_SER_ORIG ? name : path);
}
