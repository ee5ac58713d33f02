/* The host's view of its devices.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_DEVICE_ROWS_H
#define GOMPD_DEVICE_ROWS_H

#include "read/records/records.h"

extern ompd_rc_t gompd_read_device (gompd_space_t *, ompd_addr_t devices,
				    int64_t number, gompd_device_row_t *row,
				    ompd_addr_t *root);
extern ompd_rc_t gompd_read_devices (gompd_snapshot_t *, bool with_mappings);

#endif /* GOMPD_DEVICE_ROWS_H */
