/* Devices as the library sees them: from the host, and from inside.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef OMPD_DEVICE_H
#define OMPD_DEVICE_H

#include "ompd-snapshot.h"

#pragma GCC visibility push(hidden)

/* ompd-targets.c */

/* Fill in *ROW for device NUMBER of the host SPACE, and give the root of its
   mappings in *ROOT.  */
extern ompd_rc_t gompd_read_device (gompd_space_t *space, ompd_addr_t devices,
				    int64_t number, gompd_device_row_t *row,
				    ompd_addr_t *root);

/* ompd-mappings.c */

extern ompd_rc_t gompd_add_mappings (gompd_snapshot_t *, int64_t device,
				     ompd_addr_t root);

#pragma GCC visibility pop

#endif /* OMPD_DEVICE_H */
