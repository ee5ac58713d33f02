/* Finding the word that a thread sleeps or spins on in the runtime.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STOCK_REST_H
#define GOMPD_STOCK_REST_H

#include "read/stock/stock.h"

extern ompd_rc_t gompd_find_rest (gompd_space_t *,
				  const gompd_native_thread_t *,
				  ompd_addr_t thread_pointer,
				  struct gompd_rest *);

#endif /* GOMPD_STOCK_REST_H */
