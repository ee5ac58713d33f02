/* The reader of the records that our runtime keeps.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_READER_H
#define GOMPD_READER_H

#include "snapshot/rows.h"

extern ompd_rc_t gompd_read_records (gompd_snapshot_t *, uint64_t flags);
extern ompd_rc_t gompd_read_settings (gompd_snapshot_t *);
extern void gompd_free_records (gompd_snapshot_t *);

#endif /* GOMPD_READER_H */
