/* libgompd on a process of this machine, with no debugger in between.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_HOST_H
#define GOMPD_HOST_H

#include "gompd.h"
#include <stdbool.h>
#include <stddef.h>

/* One runtime of a process: its table is at LAYOUT, and READ gets SIZE bytes
   at ADDRESS into BUFFER.  */
struct _ompd_aspace_cont
{
  ompd_addr_t layout;
  bool (*read) (void *data, ompd_addr_t address, size_t size, void *buffer);
  void *data;
};

/* Take a snapshot of RUNTIME with FLAGS, for the COUNT threads in LWPS, and
   pass it to USE, if any, with RESULT.  Tell whether a runtime is there.  */
extern bool with_snapshot (ompd_address_space_context_t *runtime,
			   uint64_t flags, const uint64_t *lwps, size_t count,
			   void (*use) (gompd_snapshot_t *, void *result),
			   void *result);

#endif /* GOMPD_HOST_H */
