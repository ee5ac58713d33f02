/* OMPD in the runtime of an nvptx or amdgcn device.  It keeps the host's
   records, for each block of threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "libgomp.h"

#if defined LIBGOMP_OMPD && GOMPD_ON_DEVICE

#include <string.h>

/* A device's linker takes whole files, and nothing refers to the table.  So
   this is the only one of our files that a device compiles.  */
#include "layout-table.c"
#include "../ompd-support.c"

/* A device has no environment, and has these hooks only on request.  */
struct gompd_runtime gompd_runtime = { .debug = true };

/* These name no owner here, and the table must not make every program link
   atomic.c, which needs libatomic.  */
gomp_mutex_t *const gompd_default_lock = NULL, *const gompd_atomic_lock = NULL;

/* Where in its block's own memory a thread finds its gomp_thread.  The linker
   settles that for nvptx, and drops the symbol.  */

static unsigned
anchor_offset (void)
{
#ifdef __nvptx__
  unsigned offset;
  asm("mov.u32 %0, nvptx_thrs;" : "=r"(offset));
  return offset;
#else
  return 4;
#endif
}

static unsigned
block_index (void)
{
#ifdef __nvptx__
  unsigned index;
  asm("mov.u32 %0, %%ctaid.x;" : "=r"(index));
  return index;
#else
  return __builtin_gcn_dim_pos (0);
#endif
}

/* Make the records of a block of COUNT threads in MEMORY.  It is about to run
   the target region FN, which may be unknown, on ARGUMENTS.  */

void
gompd_block_begin (void *memory, unsigned count, void (*fn) (void *),
		   void *arguments)
{
  struct gompd_block *block = (struct gompd_block *) memory;
  struct gomp_thread *thrs = gompd_device_thrs ();
  memset (block, 0, gompd_block_size (count));
  block->thrs = thrs;
  block->index = block_index ();
  block->count = count;
  block->arguments = arguments;

  /* The next launch gets the same memory; only these tell the two apart.  */
  unsigned first
      = __atomic_fetch_add (&gompd_runtime.serials, count, MEMMODEL_RELAXED);
  for (unsigned i = 0; i < count; i++)
    {
      struct gompd_thread *thread = &block->threads[i];
      thread->serial = GOMPD_LOADER_SERIAL + 1 + (first + i) % (1u << 30);
      thread->link.stamp = (uint64_t) thread->serial << GOMPD_STAMP_SHIFT;
      thread->next = i + 1 < count ? thread + 1 : NULL;
      thread->thr = &thrs[i];
      thread->handle = block;
      thread->lwp = i;
      thread->role = i > 0 ? GOMPD_WORKER_THREAD : GOMPD_INITIAL_THREAD;
      thread->barrier = GOMPD_INTERNAL_BARRIER;
      thread->life = GOMPD_LISTED;
    }

  thrs[0].data = block;
  gompd_target_begin (&block->target, fn, NULL);
  gompd_runtime.anchor = anchor_offset () + 1;
  gompd_order ();
  block->live = true;
  gompd_target_run ();
}

/* The block's other threads have ended.  */

void
gompd_block_end (void)
{
  struct gompd_block *block = gompd_device_block ();
  block->live = false;
  for (unsigned i = 0; i < block->count; i++)
    block->threads[i].life = GOMPD_ENDED;
  gompd_order ();
#ifdef __AMDGCN__
  team_free (block);
#endif
}

void
gompd_spin_begin (struct gompd_activity *wait, const void *semaphore)
{
  wait->object = semaphore;
  gompd_wait_begin (wait, GOMPD_SEMAPHORE);
}

void
gompd_spin_end (struct gompd_activity *wait)
{
  gompd_pop (wait);
}

bool
GOMP_teams4 (unsigned num_teams_low, unsigned num_teams_high,
	     unsigned thread_limit, bool first)
{
  bool more = GOMPD_WRAPPED (GOMP_teams4) (num_teams_low, num_teams_high,
					   thread_limit, first);

  /* A launch can have more blocks than there are teams.  */
  if (more || !first)
    gompd_target_teams (first, more);
  return more;
}

#endif /* GOMPD_ON_DEVICE */
