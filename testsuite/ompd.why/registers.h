/* The registers of a thread that a signal has stopped, on x86-64.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef REGISTERS_H
#define REGISTERS_H

#include "gompd.h"

#define PROGRAM_COUNTER 16
#define FLAGS 49
#define REGISTER_COUNT (FLAGS + 1)

/* Fill in THREAD, which has its LWP, and keep the registers in VALUES.  */
void fetch_registers (gompd_native_thread_t *thread,
		      uint64_t values[REGISTER_COUNT]);

#endif /* REGISTERS_H */
