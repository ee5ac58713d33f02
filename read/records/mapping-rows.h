/* What is mapped to a device.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_MAPPING_ROWS_H
#define GOMPD_MAPPING_ROWS_H

#include "read/records/records.h"

extern ompd_rc_t gompd_add_mappings (gompd_snapshot_t *, int64_t device,
				     ompd_addr_t root);

#endif /* GOMPD_MAPPING_ROWS_H */
