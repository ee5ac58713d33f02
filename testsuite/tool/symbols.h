/* Symbols of a running process.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef SYMBOLS_H
#define SYMBOLS_H

#include <stdint.h>
#include <sys/types.h>

/* Return the address of NAME in the process of thread LWP, or 0.  */
uint64_t find_symbol (pid_t lwp, const char *name);

#endif /* SYMBOLS_H */
