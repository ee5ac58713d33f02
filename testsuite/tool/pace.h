/* The order in which the threads of a stepped process run.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef PACE_H
#define PACE_H

#include "tracee.h"

/* Return the thread of the stopped PROCESS that takes the next step.  */
struct thread *next_to_step (struct process *process);

#endif /* PACE_H */
