/* What the tests' stand-ins for a GPU, its driver and its plugin share.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef IMAGE_H
#define IMAGE_H

#include <stddef.h>
#include <stdint.h>

typedef void kernel_t (void *);

/* The code for a device.  A variable is an address and a size.  */
struct image
{
  kernel_t **functions, **functions_end;
  uintptr_t *variables, *variables_end;
  /* Run a function on its arguments, in so many blocks, to the end.  */
  void (*launch) (kernel_t *, void *, unsigned blocks);
};

/* crtoffloadbegin.o and crtoffloadend.o mark the compiler's tables.  */
#pragma GCC visibility push(hidden)
extern kernel_t *__offload_func_table[], *__offload_funcs_end[];
extern uintptr_t __offload_var_table[], __offload_vars_end[];
#pragma GCC visibility pop

#define OWN_TABLES                                                \
  __offload_func_table, __offload_funcs_end, __offload_var_table, \
      __offload_vars_end

/* The emulated GPU.  */

enum
{
  GPU_WARPS = 4,
  GPU_SHARED_SIZE = 512
};

struct gpu_warp
{
  unsigned grid, blocks, block, index;
  unsigned char *shared;
  kernel_t *function;
  void *arguments;
  struct gpu_block *own;
};

extern const struct image gpu_image;
extern __thread struct gpu_warp gpu_self;

/* Give the shared memory of BLOCK in GRID, or null if that is not running.  */
extern unsigned char *gpu_find_shared (unsigned grid, unsigned block);

/* Wait at the barrier ID for COUNT warps, or if 0, for all that are left.  */
extern void gpu_barrier (unsigned id, unsigned count);
extern void gpu_exit (void);

#endif
