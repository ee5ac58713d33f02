/* The reader of an unpatched libgomp.  It works out the records that ours
   would have kept, and leaves the rows to the reader of those.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STOCK_ROWS_H
#define GOMPD_STOCK_ROWS_H

#include "snapshot/rows.h"

extern ompd_rc_t gompd_open_stock (ompd_address_space_handle_t *);
extern void gompd_close_stock (ompd_address_space_handle_t *);
extern ompd_rc_t gompd_read_stock (gompd_snapshot_t *, uint64_t flags);

#endif /* GOMPD_STOCK_ROWS_H */
