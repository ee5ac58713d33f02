/* A GPU with a thread for each warp.  It runs libgomp's real nvptx or amdgcn
   runtime, whose inline assembly emulate.py has turned into calls of this.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#include "image.h"

#include <pthread.h>
#include <stdlib.h>

#define MAX_GRIDS 64

extern void gomp_nvptx_main (kernel_t *, void *);
extern void gomp_gcn_enter_kernel (void);
extern void gomp_gcn_exit_kernel (void);

struct gpu_block
{
  unsigned char shared[GPU_SHARED_SIZE];
  unsigned living, arrived[2], rounds[2];
  pthread_t threads[GPU_WARPS];
  struct gpu_warp warps[GPU_WARPS];
};

__thread struct gpu_warp gpu_self;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;
static struct gpu_block *grids[MAX_GRIDS];
static unsigned grid_count;

void
gpu_barrier (unsigned id, unsigned count)
{
  struct gpu_block *block = gpu_self.own;
  pthread_mutex_lock (&lock);
  unsigned round = block->rounds[id];
  block->arrived[id]++;
  while (block->rounds[id] == round)
    if (block->arrived[id] < (count ? count : block->living))
      pthread_cond_wait (&change, &lock);
    else
      {
	block->arrived[id] = 0;
	block->rounds[id]++;
	pthread_cond_broadcast (&change);
      }
  pthread_mutex_unlock (&lock);
}

void
gpu_exit (void)
{
  pthread_mutex_lock (&lock);
  gpu_self.own->living--;
  pthread_cond_broadcast (&change);
  pthread_mutex_unlock (&lock);
  pthread_exit (NULL);
}

/* What the compiler puts around a target region.  */

static __attribute__ ((noinline)) void
run_kernel (void)
{
  /* The other warps use data on warp 0's stack after it has returned.  Keep
     that clear of the frames of its exit, which a GPU does not have.  */
  char gap[256 * 1024];
  __asm__ volatile("" : : "r"(gap));
#ifdef __nvptx__
  gomp_nvptx_main (gpu_self.function, gpu_self.arguments);
#else
  gomp_gcn_enter_kernel ();
  gpu_self.function (gpu_self.arguments);
  gomp_gcn_exit_kernel ();
#endif
}

static void *
run_warp (void *warp)
{
  gpu_self = *(struct gpu_warp *) warp;
  run_kernel ();
  gpu_exit ();
  return NULL;
}

/* The blocks are never freed, as a debugger may still look at them.  */

static void
launch (kernel_t *function, void *arguments, unsigned count)
{
  struct gpu_block *blocks = calloc (count, sizeof *blocks);
  unsigned grid = __atomic_add_fetch (&grid_count, 1, __ATOMIC_RELAXED);
  grids[grid % MAX_GRIDS] = blocks;
  for (struct gpu_block *block = blocks; block < blocks + count; block++)
    {
      block->living = GPU_WARPS;
      for (unsigned i = 0; i < GPU_WARPS; i++)
	{
	  block->warps[i]
	      = (struct gpu_warp){ grid,      count,	     block - blocks,
				   i,	      block->shared, function,
				   arguments, block };
	  if (pthread_create (&block->threads[i], NULL, run_warp,
			      &block->warps[i]))
	    abort ();
	}
    }
  for (unsigned i = 0; i < count * GPU_WARPS; i++)
    pthread_join (blocks[i / GPU_WARPS].threads[i % GPU_WARPS], NULL);
}

unsigned char *
gpu_find_shared (unsigned grid, unsigned block)
{
  struct gpu_block *blocks = grids[grid % MAX_GRIDS];
  return blocks && block < blocks->warps[0].blocks ? blocks[block].shared
						   : NULL;
}

const struct image gpu_image = { OWN_TABLES, launch };
