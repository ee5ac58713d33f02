/* The mappings of a process, and the blocks that are taken from them.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "copy.h"
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The process's own files are empty once its main thread has ended.  */

static FILE *
open_file (const struct process *process, const char *name)
{
  FILE *file = open_thread_file (process->pid, process->threads[0].lwp, name);
  if (file == NULL)
    fail (errno == ENOENT ? ESRCH : errno);
  return file;
}

static void
add_mapping (struct process *process, const char *line)
{
  struct mapping mapping = { 0 };
  char modes[5];
  int name = 0;
  if (sscanf (line,
	      "%" SCNxPTR "-%" SCNxPTR " %4s %" SCNx64 " %*s %" SCNu64 " %n",
	      &mapping.start, &mapping.end, modes, &mapping.offset,
	      &mapping.inode, &name)
      != 5)
    fail (EPROTO);
  mapping.is_readable = modes[0] == 'r';
  mapping.is_writable = modes[1] == 'w';
  mapping.is_code = modes[2] == 'x';
  mapping.is_shared = modes[3] == 's';
  mapping.is_vdso = strcmp (line + name, "[vdso]") == 0;
  mapping.is_main_stack = strcmp (line + name, "[stack]") == 0;
  mapping.is_watch = strstr (line + name, "/gompd-watch") != NULL;
  *EXTEND (process->mappings, process->mapping_count) = mapping;
}

void
open_memory (struct process *process)
{
  FILE *maps = open_file (process, "maps");
  if (getdelim (&process->maps, &(size_t){ 0 }, '\0', maps) <= 0)
    fail (ESRCH);
  fclose (maps);
  /* sscanf would measure all the rest of the text for each line.  */
  for (char *line = process->maps, *end; (end = strchr (line, '\n')) != NULL;
       line = end + 1)
    {
      *end = '\0';
      add_mapping (process, line);
      *end = '\n';
    }

  FILE *auxv = open_file (process, "auxv");
  process->auxv_size = fread (process->auxv, 1, sizeof process->auxv, auxv);
  fclose (auxv);
  process->memory = open_file (process, "mem");
}

void
forget_memory (struct process *process)
{
  if (process->memory != NULL)
    fclose (process->memory);
  free (process->maps);
  tdestroy (process->block_tree, free);
  process->block_tree = process->maps = NULL;
  process->block_count = process->mapping_count = 0;
}

static int
compare_with_mapping (const void *key, const void *element)
{
  uintptr_t address = *(const uintptr_t *) key;
  const struct mapping *mapping = element;
  return address < mapping->start ? -1 : address >= mapping->end;
}

/* Return the readable mapping that holds ADDRESS, or NULL.  */

const struct mapping *
mapping_at (const struct process *process, uintptr_t address)
{
  const struct mapping *mapping
      = bsearch (&address, process->mappings, process->mapping_count,
		 sizeof *mapping, compare_with_mapping);
  return mapping != NULL && mapping->is_readable ? mapping : NULL;
}

/* Fill BLOCK from its address, without keeping it.  */

bool
peek_block (const struct process *process, struct block *block)
{
  return (mapping_at (process, block->address) != NULL
	  && (pread (fileno (process->memory), block->words, BLOCK_SIZE,
		     block->address)
	      == BLOCK_SIZE));
}

/* ONE and OTHER point to blocks or to addresses, with which blocks begin.  */

static int
compare_blocks (const void *one, const void *other)
{
  uintptr_t left = *(const uintptr_t *) one,
	    right = *(const uintptr_t *) other;
  return left < right ? -1 : left > right;
}

static const struct block *
take_block (struct process *process, uintptr_t address)
{
  struct block **found
      = tfind (&address, &process->block_tree, compare_blocks);
  if (found != NULL)
    return *found;
  struct block *block = malloc (sizeof *block);
  if (block == NULL)
    fail (ENOMEM);
  block->address = address;
  if (!peek_block (process, block))
    {
      free (block);
      return NULL;
    }
  if (tsearch (block, &process->block_tree, compare_blocks) == NULL)
    fail (ENOMEM);
  return *EXTEND (process->blocks, process->block_count) = block;
}

/* Take the SIZE bytes at ADDRESS into the copy of PROCESS, and into BUFFER if
   there is one.  Tell whether all could be read.  */

bool
take (void *process, uint64_t address, size_t size, void *buffer)
{
  for (size_t done = 0; done < size;)
    {
      size_t offset = (address + done) % BLOCK_SIZE;
      size_t step = MIN (size - done, BLOCK_SIZE - offset);
      const struct block *block
	  = take_block (process, address + done - offset);
      if (block == NULL)
	return false;
      if (buffer != NULL)
	memcpy ((char *) buffer + done, (const char *) block->words + offset,
		step);
      done += step;
    }
  return true;
}
