/* Symbols of a running process, from the ELF files that it has mapped.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "symbols.h"
#include "report.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t
search_image (const Elf64_Ehdr *image, const char *name, bool is_program)
{
  const char *bytes = (const char *) image;
  const Elf64_Shdr *sections = (const void *) (bytes + image->e_shoff);
  const Elf64_Half *versions = NULL, hidden = 0x8000;
  for (size_t i = 0; i < image->e_shnum; i++)
    if (sections[i].sh_type == SHT_GNU_versym)
      versions = (const void *) (bytes + sections[i].sh_offset);
  for (const Elf64_Shdr *table = sections; table < sections + image->e_shnum;
       table++)
    if (table->sh_type == SHT_DYNSYM
	|| (is_program && table->sh_type == SHT_SYMTAB))
      {
	const Elf64_Sym *symbols = (const void *) (bytes + table->sh_offset);
	const char *names = bytes + sections[table->sh_link].sh_offset;
	for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
	  if (symbols[i].st_shndx != SHN_UNDEF
	      && !(table->sh_type == SHT_DYNSYM && versions
		   && versions[i] & hidden)
	      && strcmp (names + symbols[i].st_name, name) == 0)
	    return symbols[i].st_value;
      }
  return 0;
}

/* Return the address of NAME in the file PATH, mapped at BASE, or 0.  */

static uint64_t
search_file (const char *path, uint64_t base, const char *name,
	     bool is_program)
{
  int file = open (path, O_RDONLY);
  if (file < 0)
    return 0;
  size_t size = lseek (file, 0, SEEK_END);
  Elf64_Ehdr *image = mmap (NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  close (file);
  if (image == MAP_FAILED)
    return 0;

  uint64_t address = 0;
  if (memcmp (image->e_ident, ELFMAG, SELFMAG) == 0)
    address = search_image (image, name, is_program);
  if (address != 0 && image->e_type == ET_DYN)
    address += base;
  munmap (image, size);
  return address;
}

uint64_t
find_symbol (pid_t lwp, const char *name)
{
  char path[64];
  sprintf (path, "/proc/%d/exe", lwp);
  char *program = realpath (path, NULL);
  sprintf (path, "/proc/%d/maps", lwp);
  FILE *maps = fopen (path, "r");
  require (program != NULL && maps != NULL, path);

  uint64_t address = 0, base, offset;
  char *line = NULL, file[4096];
  size_t capacity;
  while (address == 0 && getline (&line, &capacity, maps) > 0)
    if (sscanf (line, "%" SCNx64 "-%*x %*s %" SCNx64 " %*s %*u %4095[^\n]",
		&base, &offset, file)
	    == 3
	&& offset == 0 && file[0] == '/')
      address = search_file (file, base, name, strcmp (file, program) == 0);
  free (line);
  free (program);
  fclose (maps);
  return address;
}
