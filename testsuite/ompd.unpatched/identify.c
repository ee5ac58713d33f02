/* Print what libgompd takes each libgomp among the arguments for, or that it
   refuses it.  The files are only mapped, so they may be another machine's.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "callbacks.h"
#include "report.h"
#include "symbols.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define BASE UINT64_C (0x7f0000000000)

static const Elf64_Ehdr *image;

static bool
read_image (target_t *, uint64_t address, size_t size, void *buffer)
{
  const Elf64_Phdr *parts = (const void *) ((char *) image + image->e_phoff);
  for (const Elf64_Phdr *part = parts; part < parts + image->e_phnum; part++)
    {
      uint64_t offset = address - BASE - part->p_vaddr;
      if (part->p_type != PT_LOAD || offset >= part->p_memsz
	  || size > part->p_memsz - offset)
	continue;
      const char *bytes = (const char *) image + part->p_offset;
      for (size_t i = 0; i < size; i++)
	((char *) buffer)[i]
	    = offset + i < part->p_filesz ? bytes[offset + i] : 0;
      return true;
    }
  return false;
}

static uint64_t
look_up (target_t *, const char *name)
{
  uint64_t value = search_image (image, name, false);
  return value != 0 ? BASE + value : 0;
}

int
main (int argc, char **argv)
{
  target_t target = { read_image, look_up, NULL, 0 };
  require (ompd_initialize (202411, &callbacks) == ompd_rc_ok,
	   "ompd_initialize");
  for (int i = 1; i < argc; i++)
    {
      int file = open (argv[i], O_RDONLY);
      image = mmap (NULL, lseek (file, 0, SEEK_END), PROT_READ, MAP_PRIVATE,
		    file, 0);
      require (image != MAP_FAILED, argv[i]);

      ompd_address_space_handle_t *space;
      const char *version = "refused";
      ompd_rc_t rc = ompd_process_initialize (&target, &space);
      if (rc != ompd_rc_incompatible)
	require (rc == ompd_rc_ok
		     && ompd_get_omp_version_string (space, &version)
			    == ompd_rc_ok,
		 "a version or a refusal");
      puts (version);
    }
  return 0;
}
