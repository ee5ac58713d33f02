/* Working out the activities that our runtime would have recorded for a
   thread: from its chains of tasks and teams, and from the marks on its stack.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STOCK_NESTING_H
#define GOMPD_STOCK_NESTING_H

#include "read/stock/stock.h"

extern ompd_rc_t gompd_read_seat (gompd_space_t *, ompd_addr_t,
				  struct gompd_seat *);
extern ompd_rc_t gompd_make_records (gompd_space_t *,
				     struct gompd_stock_thread *);

#endif /* GOMPD_STOCK_NESTING_H */
