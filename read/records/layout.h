/* Loading a runtime's layout table.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_LAYOUT_H
#define GOMPD_LAYOUT_H

#include "read/memory.h"

extern ompd_rc_t gompd_load_layout (gompd_space_t *);

#endif /* GOMPD_LAYOUT_H */
