/* Choosing the table and the machine that fit an unpatched libgomp.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_STOCK_RELEASE_H
#define GOMPD_STOCK_RELEASE_H

#include "read/stock/stock.h"

extern ompd_rc_t gompd_choose_release (gompd_space_t *);

#endif /* GOMPD_STOCK_RELEASE_H */
