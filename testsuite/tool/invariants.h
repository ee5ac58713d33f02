/* What holds in any OpenMP program, wherever it is stopped.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef INVARIANTS_H
#define INVARIANTS_H

#include "ask.h"
#include "callbacks.h"

/* Check the answers about each thread of TARGET against each other.  */
void check_invariants (space_t *, const target_t *target);

#endif /* INVARIANTS_H */
