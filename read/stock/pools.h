/* Finding the workers that a team or a pool counts on, and that are gone.  An
   unpatched libgomp does not notice a fork, but their memory is still there.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STOCK_POOLS_H
#define GOMPD_STOCK_POOLS_H

#include "read/records/records.h"

extern ompd_rc_t gompd_find_lost_threads (gompd_snapshot_t *);

#endif /* GOMPD_STOCK_POOLS_H */
