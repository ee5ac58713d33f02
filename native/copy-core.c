/* Writing the copy of a process as a core file.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* Beside a core's segments it has one of the type PT_NULL, which tells the
   memory that was left out from that which does not exist.  That holds, for
   each readable mapping, its start, its end and whether it is writable, in 64
   bits each.  copy-notes.h has the rest of what is special.  */

#include "copy.h"
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* This program's own header, from the linker.  */
extern const ElfW (Ehdr) __ehdr_start;

static void
write_padded (FILE *file, const void *data, size_t size)
{
  fwrite (data, 1, size, file);
  fwrite ("\0\0", 1, -size % 4, file);
}

static void
add_note (FILE *notes, const char *owner, int type, const void *data,
	  size_t size)
{
  ElfW (Nhdr) header = { strlen (owner) + 1, size, type };
  write_padded (notes, &header, sizeof header);
  write_padded (notes, owner, header.n_namesz);
  write_padded (notes, data, size);
}

static void
note_status (FILE *notes, const struct elf_prstatus *status)
{
  add_note (notes, "CORE", NT_PRSTATUS, status, sizeof *status);
  /* A signal on its way to the program is no crash, so none is shown.  */
  add_note (notes, "CORE", NT_SIGINFO, &(siginfo_t){ 0 }, sizeof (siginfo_t));
}

static void
note_sleeping_thread (FILE *notes, const struct thread *thread)
{
  const struct registers *registers = &thread->registers;
  struct elf_prstatus status = { .pr_pid = thread->lwp };
#ifdef __x86_64__
  for (unsigned i = 0; i < this_machine ()->count; i++)
    status.pr_reg[this_machine ()->places[i]] = registers->values[i];
  status.pr_reg[X86_64_SYSTEM_CALL] = thread->sleep.call;
  status.pr_reg[X86_64_THREAD_POINTER] = registers->thread_pointer;
#endif
  note_status (notes, &status);
  add_note (notes, COPY_NOTE_OWNER, COPY_NOTE_KNOWN, &registers->known,
	    sizeof registers->known);
}

static void
note_stopped_thread (FILE *notes, struct thread *thread)
{
  pid_t lwp = thread->lwp;
  struct elf_prstatus status = { .pr_pid = lwp };
  struct iovec registers = { &status.pr_reg, sizeof status.pr_reg };
  if (ptrace (PTRACE_GETREGSET, lwp, NT_PRSTATUS, &registers) != 0)
    fail (errno);
  note_status (notes, &status);
  if (this_machine () != NULL)
    unpack_registers (this_machine (), (const void *) &status.pr_reg,
		      &thread->registers);

  /* The kernel refuses the sets that this machine lacks.  */
  static const long sets[] = { NT_FPREGSET, NT_ARM_TLS, NT_ARM_PAC_MASK };
  for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
    {
      char data[1024];
      registers = (struct iovec){ data, sizeof data };
      if (ptrace (PTRACE_GETREGSET, lwp, sets[i], &registers) != 0)
	continue;
      add_note (notes, sets[i] == NT_FPREGSET ? "CORE" : "LINUX", sets[i],
		data, registers.iov_len);
      if (sets[i] == NT_ARM_TLS)
	memcpy (&thread->registers.thread_pointer, data, sizeof (uint64_t));
    }
}

void
note_threads (struct process *process)
{
  free (process->note_data);
  FILE *notes = open_memstream (&process->note_data, &process->note_size);
  if (notes == NULL)
    fail (ENOMEM);
  struct elf_prpsinfo info = { .pr_pid = process->pid };
  add_note (notes, "CORE", NT_PRPSINFO, &info, sizeof info);
  add_note (notes, "CORE", NT_AUXV, process->auxv, process->auxv_size);
  for (size_t i = 0; i < process->thread_count; i++)
    {
      struct thread *thread = &process->threads[i];
      if (thread->state == STOPPED)
	note_stopped_thread (notes, thread);
      else
	{
	  recall_registers (&thread->sleep, &thread->registers);
	  thread->registers.thread_pointer
	      = find_thread_pointer (thread->lwp, take, process);
	  note_sleeping_thread (notes, thread);
	}
    }
  add_note (notes, COPY_NOTE_OWNER, COPY_NOTE_MAPS, process->maps,
	    strlen (process->maps) + 1);
  if (fclose (notes) != 0)
    fail (ENOMEM);
}

static int
compare_blocks (const void *one, const void *other)
{
  uintptr_t left = (*(struct block *const *) one)->address;
  uintptr_t right = (*(struct block *const *) other)->address;
  return left < right ? -1 : left > right;
}

/* Give the program headers in *SEGMENTS, and return their number.  */

static size_t
list_segments (const struct process *process, ElfW (Phdr) * *segments)
{
  size_t count = 0;
  *EXTEND (*segments, count)
      = (ElfW (Phdr)){ .p_type = PT_NOTE, .p_filesz = process->note_size };
  *EXTEND (*segments, count)
      = (ElfW (Phdr)){ .p_type = PT_NULL,
		       .p_filesz
		       = process->mapping_count * 3 * sizeof (uint64_t) };
  for (size_t i = 0; i < process->block_count; i++)
    {
      uintptr_t address = process->blocks[i]->address;
      const struct mapping *mapping = mapping_at (process, address);
      ElfW (Phdr) *last = &(*segments)[count - 1];
      if (address != last->p_vaddr + last->p_memsz
	  || address == mapping->start)
	{
	  last = EXTEND (*segments, count);
	  *last = (ElfW (Phdr)){ .p_type = PT_LOAD, .p_vaddr = address };
	  last->p_flags = PF_R | (mapping->is_writable ? PF_W : 0);
	}
      last->p_filesz = last->p_memsz += BLOCK_SIZE;
    }
  return count;
}

void
write_core (struct process *process, FILE *core)
{
  qsort (process->blocks, process->block_count, sizeof *process->blocks,
	 compare_blocks);
  ElfW (Phdr) *segments = NULL;
  size_t count = list_segments (process, &segments);
  if (count >= PN_XNUM)
    fail (E2BIG);

  ElfW (Ehdr) header = __ehdr_start;
  header.e_type = ET_CORE;
  header.e_entry = header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  header.e_phoff = sizeof header;
  header.e_phnum = count;
  fwrite (&header, sizeof header, 1, core);
  for (size_t i = 0, end = sizeof header + count * sizeof *segments; i < count;
       end += segments[i++].p_filesz)
    segments[i].p_offset = end;
  fwrite (segments, sizeof *segments, count, core);
  free (segments);

  fwrite (process->note_data, 1, process->note_size, core);
  for (size_t i = 0; i < process->mapping_count; i++)
    {
      const struct mapping *mapping = &process->mappings[i];
      uint64_t row[] = { mapping->start,
			 mapping->is_readable ? mapping->end : mapping->start,
			 mapping->is_writable };
      fwrite (row, sizeof row, 1, core);
    }
  for (size_t i = 0; i < process->block_count; i++)
    fwrite (process->blocks[i]->words, BLOCK_SIZE, 1, core);
}
