/* Opening a look, and serving libgompd from it.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"
#include "../host.h"
#include <sys/stat.h>

/* Open the file CORE.  PROGRAM is the one that the user named, or NULL.  ROOT
   is where its files are, or "".  HOME is the directory in /proc of the
   process that CORE is a copy of, or "".  Return NULL if we cannot read CORE.
 */

EXPORTED struct look *
gompd_look_open (int core, const char *program, const char *root,
		 const char *home)
{
  struct look *look = needed (calloc (1, sizeof *look));
  struct stat status;
  look->core = core;
  look->size = fstat (core, &status) == 0 ? status.st_size : 0;
  look->root = text ("%s", root);
  look->home = text ("%s", home);

  elf_version (EV_CURRENT);
  Elf *elf = elf_begin (core, ELF_C_READ, NULL);
  if (!read_core (look, elf))
    return NULL;
  if (look->has_lost_threads)
    return look;
  find_modules (look, program);
  return start_unwinder (look, elf) ? look : NULL;
}

EXPORTED void
gompd_look_facts (struct look *look)
{
  ROW (look, NULL, NULL, look->pid, look->size, look->full_size, look->is_copy,
       look->is_from_gdb, look->has_lost_data);
}

/* One row if nothing else may be asked, as the list of threads is damaged.  */

EXPORTED void
gompd_look_damage (struct look *look)
{
  if (look->has_lost_threads)
    ROW (look, NULL, NULL, 0);
}

EXPORTED bool
gompd_look_read (void *look, ompd_addr_t address, size_t size, void *buffer)
{
  return read_memory (look, address, size, buffer);
}

/* Return the context for the runtime whose symbols FIND gives.  */

EXPORTED ompd_address_space_context_t *
gompd_look_context (struct look *look, symbol_finder *find)
{
  ompd_address_space_context_t *context = needed (malloc (sizeof *context));
  *context = (ompd_address_space_context_t){ gompd_look_read, look, find, "" };
  return context;
}
