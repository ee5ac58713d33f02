/* The analysis, which reads nothing but a snapshot's rows.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef GOMPD_FINDINGS_H
#define GOMPD_FINDINGS_H

#include "snapshot/rows.h"

extern ompd_rc_t gompd_add_findings (gompd_snapshot_t *);

#endif /* GOMPD_FINDINGS_H */
