/* gompd-copy: stop a process for a moment, and write what a look needs of it
   as a core file.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* gdb would hold the process, and its signals, for as long as it reads
   symbols. If this program ends early, the kernel lets the process go on as it
   was. looks/copy.py is the other side.  */

#ifndef GOMPD_COPY_H
#define GOMPD_COPY_H

#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/procfs.h>
#include <unistd.h>

/* Memory is copied in blocks of the smallest size of a page.  */
#define BLOCK_SIZE 4096

/* Give ARRAY, which has COUNT elements, one more, and return that.  */
#define EXTEND(array, count) \
  ((array) = grown (array, count, sizeof *(array)), &(array)[(count)++])

struct thread
{
  pid_t lwp;
  /* The signal that it was about to get when it stopped, or 0.  */
  int signal;
};

struct mapping
{
  uintptr_t start, end;
  uint64_t offset, inode;
  bool is_readable, is_writable, is_code, is_shared, is_vdso, is_main_stack;
};

struct block
{
  uintptr_t address;
  uintptr_t words[BLOCK_SIZE / sizeof (uintptr_t)];
};

struct process
{
  pid_t pid;
  struct thread *threads;
  size_t thread_count;
  struct mapping *mappings;
  size_t mapping_count;
  /* Its memory, and the blocks that have been taken, in that order.  */
  int memory;
  struct block **blocks;
  size_t block_count;
  void *block_tree;
  unsigned long auxv[256];
  size_t auxv_size;
  /* The ELF notes.  */
  char *note_data;
  size_t note_size;
};

/* The exit status is an errno.  */
#define fail(error) _exit (error)

/* copy.c */
extern void *grown (void *array, size_t count, size_t size);
extern FILE *open_thread_file (const struct process *, pid_t lwp,
			       const char *name);
extern bool must_hurry (void);

/* copy-threads.c */
extern void hold_threads (struct process *);
extern void release_threads (const struct process *);

/* copy-memory.c */
extern void open_memory (struct process *);
extern const struct mapping *mapping_at (const struct process *, uintptr_t);
extern bool peek_block (const struct process *, struct block *);
extern bool take (struct process *, uintptr_t address, size_t size,
		  void *buffer);

/* copy-choice.c */
extern void take_runtime (struct process *, uint64_t layout);
extern void take_surroundings (struct process *);

/* copy-core.c */
extern void note_threads (struct process *);
extern void write_core (struct process *, FILE *);

#endif /* GOMPD_COPY_H */
