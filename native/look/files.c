/* Finding the file of a module: the very build that was loaded.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "look.h"
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A larger module is not rebuilt from memory.  */
#define MAX_IMAGE (UINT64_C (4) << 30)

/* Return the SIZE bytes of a loaded module, in IMAGE, as a file.  Its table of
   sections was never loaded.  */

static Elf *
as_file (char *image, size_t size)
{
  Elf64_Ehdr *header = (Elf64_Ehdr *) image;
  header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
  return elf_memory (image, size);
}

/* Return the first page of the module at ADDRESS, if the core has one.  */

Elf *
read_header (const struct look *look, uint64_t address)
{
  char *page = needed (malloc (PAGE));
  if (read_dumped (look, address, PAGE, page))
    return as_file (page, PAGE);
  free (page);
  return NULL;
}

/* Give the first segment of TYPE that ELF has in *FOUND.  */

bool
find_segment (Elf *elf, unsigned type, GElf_Phdr *found)
{
  for (int i = 0; gelf_getphdr (elf, i, found) != NULL; i++)
    if (found->p_type == type)
      return true;
  return false;
}

/* Return how far MODULE lies from the addresses in ELF, its file or header. */

uint64_t
bias_of (const struct module *module, Elf *elf)
{
  GElf_Phdr first;
  return find_segment (elf, PT_LOAD, &first)
	     ? module->start - (first.p_vaddr & -PAGE)
	     : 0;
}

/* Without a build id, compare the rest of the first page, as far as loading
   and strip keep it.  */

static bool
is_same_build (Elf *header, Elf *file)
{
  const void *loaded_id, *id;
  ssize_t length = dwelf_elf_gnu_build_id (header, &loaded_id);
  if (length > 0)
    return (dwelf_elf_gnu_build_id (file, &id) == length
	    && memcmp (id, loaded_id, length) == 0);

  GElf_Phdr first;
  size_t size, start = sizeof (Elf64_Ehdr);
  const char *loaded = elf_rawfile (header, NULL);
  const char *bytes = elf_rawfile (file, &size);
  if (!find_segment (header, PT_LOAD, &first) || first.p_flags & PF_W)
    first.p_filesz = start;
  size_t end = MAX (start, MIN (first.p_filesz, PAGE));
  return (size >= end
	  && memcmp (loaded, bytes, offsetof (Elf64_Ehdr, e_shoff)) == 0
	  && memcmp (loaded + start, bytes + start, end - start) == 0);
}

/* Make the file at PATH that of MODULE, if it has none yet and that is right.
   PATH is ours to free.  */

static void
try_file (struct module *module, char *path)
{
  /* To open a device might change it.  */
  struct stat status;
  int descriptor = -1;
  if (module->state != IN_FILE && stat (path, &status) == 0
      && S_ISREG (status.st_mode))
    descriptor = open (path, O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0)
    {
      Elf *elf = elf_begin (descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
      bool is_right
	  = (elf_kind (elf) == ELF_K_ELF && elf_cntl (elf, ELF_C_FDREAD) == 0
	     && (!module->header || is_same_build (module->header, elf)));
      close (descriptor);
      module->state = is_right ? IN_FILE : REPLACED;
      if (is_right)
	{
	  module->elf = elf;
	  module->file = path;
	  return;
	}
      elf_end (elf);
    }
  free (path);
}

/* Read SIZE bytes of a module at ADDRESS, from the core or the process.  What
   matters of a module does not change, so it need not have been copied.  */

bool
read_loaded (const struct look *look, uint64_t address, size_t size,
	     void *buffer)
{
  if (read_dumped (look, address, size, buffer))
    return true;
  if (!look->is_copy)
    return false;
  char *path = text ("%s/mem", look->home);
  int memory = open (path, O_RDONLY | O_CLOEXEC);
  free (path);
  bool is_read = pread (memory, buffer, size, address) == (ssize_t) size;
  close (memory);
  return is_read;
}

static bool
has_code_in_memory (const struct module *module)
{
  GElf_Phdr load;
  for (int i = 0; gelf_getphdr (module->header, i, &load) != NULL; i++)
    if (load.p_type == PT_LOAD && load.p_flags & PF_X)
      return read_loaded (module->look,
			  (bias_of (module, module->header) + load.p_vaddr
			   + load.p_filesz - 1),
			  1, &(char){ 0 });
  return false;
}

/* Set the state of MODULE.  GIVEN, if any, is the file that the user named. */

void
find_file (struct module *module, const char *given)
{
  const struct look *look = module->look;
  if (given != NULL)
    {
      try_file (module, text ("%s", given));
      return;
    }
  bool has_id
      = dwelf_elf_gnu_build_id (module->header, &(const void *){ 0 }) > 0;
  if (*module->path == '/' && *look->root != '\0')
    {
      try_file (module, text ("%s%s", look->root, module->name));
      try_file (module, text ("%s%s", look->root, module->path));
    }
  if (*module->path == '/' && (has_id || !(module->is_deleted || *look->root)))
    try_file (module, text ("%s", module->path));
  if (look->is_copy && module->is_program)
    try_file (module, text ("%s/exe", look->home));
  /* Only root may open these.  */
  if (look->is_copy)
    try_file (module, text ("/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64,
			    look->pid, module->start, module->first_end));
  if (module->state != IN_FILE && has_code_in_memory (module))
    module->state = IN_MEMORY;
}

static Elf *
rebuild (const struct module *module)
{
  uint64_t size = sizeof (Elf64_Ehdr), bias = bias_of (module, module->header);
  GElf_Phdr load;
  for (int i = 0; gelf_getphdr (module->header, i, &load) != NULL; i++)
    if (load.p_type == PT_LOAD)
      {
	if (load.p_offset > MAX_IMAGE || load.p_filesz > MAX_IMAGE)
	  return NULL;
	size = MAX (size, load.p_offset + load.p_filesz);
      }

  char *image = needed (calloc (1, size));
  for (int i = 0; gelf_getphdr (module->header, i, &load) != NULL; i++)
    if (load.p_type == PT_LOAD
	&& !read_loaded (module->look, bias + load.p_vaddr, load.p_filesz,
			 image + load.p_offset))
      {
	free (image);
	return NULL;
      }
  return as_file (image, size);
}

/* Return the file of MODULE, or NULL if there is none.  */

Elf *
elf_of (struct module *module)
{
  if (module->state == IN_MEMORY && module->elf == NULL
      && (module->elf = rebuild (module)) == NULL)
    module->state = MISSING;
  return module->elf;
}
