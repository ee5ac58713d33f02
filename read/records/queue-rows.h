/* The rows of the tasks that are on no stack.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_QUEUE_ROWS_H
#define GOMPD_QUEUE_ROWS_H

#include "read/records/records.h"

extern ompd_rc_t gompd_read_queues (gompd_snapshot_t *, bool off_stack);

#endif /* GOMPD_QUEUE_ROWS_H */
