/* libgompd on a process of this machine, with no debugger in between.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_HOST_H
#define GOMPD_HOST_H

#include "gompd.h"
#include "sleepers.h"

/* Return the address of NAME among the SYMBOLS of a runtime, or 0.  */
typedef uint64_t symbol_finder (const char *symbols, const char *name);

/* This takes SYMBOLS in the form " NAME=HEX NAME=HEX".  */
extern symbol_finder listed_symbol;

/* One runtime of a process, or none.  READ gets DATA.  */
struct _ompd_aspace_cont
{
  memory_reader *read;
  void *data;
  symbol_finder *find;
  const char *symbols;
};

/* The result points to REGISTERS.  */
extern gompd_native_thread_t native_thread (uint64_t lwp,
					    const struct registers *registers);

/* Take a snapshot of RUNTIME with FLAGS, for the COUNT THREADS, and pass it to
   USE, if any, with RESULT.  It allows for no handler and no shared memory, so
   it proves nothing.  Tell whether RUNTIME could be opened.  */
extern bool with_snapshot (ompd_address_space_context_t *runtime,
			   uint64_t flags,
			   const gompd_native_thread_t *threads, size_t count,
			   void (*use) (gompd_snapshot_t *, void *result),
			   void *result);

#endif /* GOMPD_HOST_H */
