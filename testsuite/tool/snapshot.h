/* Snapshots, from the interface beyond OMPD.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef SNAPSHOT_H
#define SNAPSHOT_H

#include "ask.h"
#include "callbacks.h"

/* Take a snapshot of TARGET, with all its tables.  */
ompd_rc_t take_snapshot (space_t *, const target_t *target,
			 gompd_snapshot_t **snapshot);

size_t row_count (gompd_snapshot_t *, gompd_table_t);
const void *get_row (gompd_snapshot_t *, gompd_table_t, size_t index);

/* Check that each index in SNAPSHOT names a row, so that a tool can follow
   it.  Return a checksum of all its rows.  */
uint64_t check_snapshot (gompd_snapshot_t *snapshot);

/* Return the first finding that is said to be proven, or null.  */
const gompd_finding_row_t *stuck_finding (gompd_snapshot_t *);

#endif /* SNAPSHOT_H */
