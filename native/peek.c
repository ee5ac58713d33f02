/* Run libgompd's analysis on a process without stopping it, for jobs/peek.py.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

/* What is read may change meanwhile, so the result is a hint and no proof.  */

#define _FILE_OFFSET_BITS 64
#include "host.h"
#include <sys/syscall.h>
#include <unistd.h>

/* How a thread is occupied.  Of two runtimes' views, the higher one holds.  */
enum occupation
{
  UNKNOWN,
  IDLE,
  AT_WORK,
  WAITING,
  STUCK
};

struct glimpse
{
  uint64_t occupation, stamp;
};

struct glimpses
{
  struct glimpse *at;
  size_t count;
};

/* The system calls in which a process only waits for others.  */
const long gompd_child_waits[] = { SYS_wait4, SYS_waitid };
const long gompd_read_call = SYS_read;

static bool
read_file (void *file, ompd_addr_t address, size_t size, void *buffer)
{
  return pread (*(int *) file, buffer, size, address) == (ssize_t) size;
}

static enum occupation
occupation (const gompd_thread_row_t *row)
{
  if (row->status != ompd_rc_ok || !(row->flags & GOMPD_THREAD_OPENMP))
    return UNKNOWN;
  if (row->flags & GOMPD_THREAD_STUCK)
    return STUCK;
  if (row->state == ompt_state_idle)
    return IDLE;
  return row->wait != gompd_wait_none ? WAITING : AT_WORK;
}

static void
add_glimpses (gompd_snapshot_t *snapshot, void *result)
{
  const struct glimpses *glimpses = result;
  const void *rows;
  ompd_size_t count, stride;
  if (gompd_get_table (snapshot, gompd_table_threads, &rows, &count, &stride)
      != ompd_rc_ok)
    return;
  for (size_t i = 0; i < glimpses->count; i++)
    {
      const gompd_thread_row_t *row
	  = (const void *) ((const char *) rows + i * stride);
      struct glimpse *glimpse = &glimpses->at[i];
      if (occupation (row) > glimpse->occupation)
	glimpse->occupation = occupation (row);
      glimpse->stamp += row->stamp;
    }
}

/* Read the runtime whose table is at LAYOUT in the file MEMORY, and add what
   it knows of the COUNT threads in LWPS to THREADS.  Tell whether it is there.
 */

bool
gompd_peek (int memory, uint64_t layout, const uint64_t *lwps, size_t count,
	    struct glimpse *threads)
{
  ompd_address_space_context_t runtime = { layout, read_file, &memory };
  return with_snapshot (&runtime, GOMPD_REQUEST_FINDINGS, lwps, count,
			add_glimpses, &(struct glimpses){ threads, count });
}
