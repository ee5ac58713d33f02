/* The rows of the regions, loops and tasks on a thread's stack.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STACK_ROWS_H
#define GOMPD_STACK_ROWS_H

#include "read/records/records.h"

extern ompd_rc_t gompd_add_task_at (gompd_snapshot_t *, int64_t region,
				    gompd_task_kind_t, ompd_addr_t address,
				    int64_t *row);
extern ompd_rc_t gompd_add_stack (gompd_snapshot_t *, struct gompd_thread *,
				  int nesting);

#endif /* GOMPD_STACK_ROWS_H */
