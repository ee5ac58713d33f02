/* Holding libgompd's answers against the testimonies of witness.c.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef HEARING_H
#define HEARING_H

#include "snapshot.h"

/* Check each thread of TARGET that is testifying, in SNAPSHOT and through the
   standard's routines.  */
void hear_witnesses (space_t *, target_t *target, gompd_snapshot_t *snapshot);

/* Say how many were heard, and check that most questions had an answer.  */
void close_hearing (void);

#endif /* HEARING_H */
