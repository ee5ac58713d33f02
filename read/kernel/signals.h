/* Which of a process's signal handlers might wake a thread.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_SIGNALS_H
#define GOMPD_SIGNALS_H

#include "snapshot/rows.h"

extern void gompd_read_handlers (gompd_snapshot_t *, const gompd_request_t *);

#endif /* GOMPD_SIGNALS_H */
