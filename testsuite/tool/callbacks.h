/* The OMPD callbacks of the test tools.  They count their calls, track the
   library's heap, and fail on request.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef CALLBACKS_H
#define CALLBACKS_H

#include "gompd.h"
#include <stdbool.h>

/* A stopped program, be it live or recorded.  */
typedef struct _ompd_aspace_cont target_t;
struct _ompd_aspace_cont
{
  bool (*read) (target_t *, uint64_t address, size_t size, void *buffer);
  /* Return 0 for a missing symbol.  */
  uint64_t (*look_up) (target_t *, const char *name);
  gompd_native_thread_t *threads;
  size_t thread_count;
};

struct usage
{
  /* Of every callback but free_memory.  */
  unsigned long calls;
  unsigned long reads, look_ups;
  /* What the library has on the heap, and the most that it had.  */
  size_t blocks, bytes, peak_bytes;
  /* The call with this number fails with FAILURE.  0 means none.  */
  unsigned long failing_call;
  ompd_rc_t failure;
};

extern struct usage usage;
extern const ompd_callbacks_t callbacks;

/* Free a BLOCK that the library has handed over.  */
void free_block (const void *block);

#endif /* CALLBACKS_H */
