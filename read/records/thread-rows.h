/* The rows of the runtime's threads.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_THREAD_ROWS_H
#define GOMPD_THREAD_ROWS_H

#include "read/records/records.h"

extern ompd_rc_t gompd_read_threads (gompd_snapshot_t *);

#endif /* GOMPD_THREAD_ROWS_H */
