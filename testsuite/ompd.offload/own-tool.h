/* OMPD callbacks for a program that looks at itself and at its emulated GPU.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OWN_TOOL_H
#define OWN_TOOL_H

#include "gompd.h"
#include "ompd-types.h"

struct _ompd_aspace_cont
{
  /* The only segments that it can be read in; 0 for the host.  */
  ompd_seg_t global, shared;
  /* Its runtime has no hooks.  */
  int is_plain;
};

extern const ompd_callbacks_t own_callbacks;

/* The blocks that the library has not freed, and the reads that named the
   wrong segment or thread.  */
extern long own_blocks, own_stray_reads;

/* If positive, the read with this number, counted from now, fails.  */
extern long own_failing_read;

#endif
