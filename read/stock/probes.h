/* Learning from the runtime's code where it keeps its data, by running its
   routines on a thread that is made up.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STOCK_PROBES_H
#define GOMPD_STOCK_PROBES_H

#include "read/stock/stock.h"

extern ompd_rc_t gompd_probe (gompd_space_t *);

#endif /* GOMPD_STOCK_PROBES_H */
