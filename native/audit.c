/* An LD_AUDIT module that puts a program with an RPATH on our libgomp.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* An RPATH outranks LD_LIBRARY_PATH.  LD_PRELOAD would outrank both, but it
   starts libgomp too early, before a Python script has set OMP_NUM_THREADS,
   and ahead of another runtime that was to take its calls.

   Auditing has its costs, so cli/loader.py asks for it only for a program that
   needs it, and it does not pass to that program's children.  This module
   links to nothing, so that no second C library is loaded.  */

#define _GNU_SOURCE
#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>

#define RUNTIME "libgomp.so.1"

/* The values of LD_AUDIT and GLIBC_TUNABLES, whose last entries are ours.  */
static char *modules, *tunables;
/* Our libgomp, unless LD_LIBRARY_PATH has lost its directory.  */
static char runtime[PATH_MAX + sizeof RUNTIME];

/* Return what follows START in TEXT, or NULL if TEXT starts otherwise.  */

static char *
after (const char *start, const char *text)
{
  while (*start != '\0')
    if (*start++ != *text++)
      return NULL;
  return (char *) text;
}

/* Return the part of TEXT after its last SEPARATOR.  */

static char *
last_part (const char *text, char separator)
{
  const char *part = text;
  for (; *text != '\0'; text++)
    if (*text == separator)
      part = text + 1;
  return (char *) part;
}

static char *
variable (char **environment, const char *name_and_sign)
{
  for (; *environment != NULL; environment++)
    if (after (name_and_sign, *environment) != NULL)
      return after (name_and_sign, *environment);
  return NULL;
}

static bool
has_entry (const char *list, const char *entry)
{
  for (const char *at = list; *at != '\0'; at++)
    {
      const char *end = at == list || at[-1] == ':' ? after (entry, at) : NULL;
      if (end != NULL && (*end == ':' || *end == '\0'))
	return true;
    }
  return false;
}

/* Cut the last entry off LIST, if it begins with START.  */

static void
drop_entry (char *list, const char *start)
{
  char *entry = list != NULL ? last_part (list, ':') : NULL;
  if (entry == NULL || after (start, entry) == NULL)
    return;
  for (entry -= entry != list; *entry != '\0'; entry++)
    *entry = '\0';
}

static __attribute__ ((constructor)) void
start (int argc __attribute__ ((unused)), char **argv __attribute__ ((unused)),
       char **environment)
{
  const char *search_path = variable (environment, "LD_LIBRARY_PATH=");
  modules = variable (environment, "LD_AUDIT=");
  tunables = variable (environment, "GLIBC_TUNABLES=");
  if (modules == NULL || search_path == NULL)
    return;

  const char *self = last_part (modules, ':');
  size_t length = 0;
  for (; self + length + 1 < last_part (self, '/') && length < PATH_MAX - 1;
       length++)
    runtime[length] = self[length];
  if (length > 0 && has_entry (search_path, runtime))
    for (const char *name = "/" RUNTIME; *name != '\0'; name++)
      runtime[length++] = *name;
  else
    runtime[0] = '\0';
}

unsigned int
la_version (unsigned int version)
{
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* An RPATH in OBJECT shows that this is the program, and no launcher such as
   env or taskset.  Go no further.  */

unsigned int
la_objopen (struct link_map *object, Lmid_t space __attribute__ ((unused)),
	    uintptr_t *cookie __attribute__ ((unused)))
{
  for (const ElfW (Dyn) *entry = object->l_ld;
       entry != NULL && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_RPATH)
      {
	drop_entry (modules, "/");
	drop_entry (tunables, "glibc.rtld.optional_static_tls=");
	modules = tunables = NULL;
      }
  return 0;
}

/* The loader is about to try PATH, for the reason ORIGIN.  Return what to try
   instead.  */

char *
la_objsearch (const char *path, uintptr_t *cookie __attribute__ ((unused)),
	      unsigned int origin)
{
  const char *rest = after (RUNTIME, last_part (path, '/'));
  bool is_runtime = origin == LA_SER_ORIG && rest != NULL && *rest == '\0';
  return is_runtime && runtime[0] != '\0' ? runtime : (char *) path;
}
