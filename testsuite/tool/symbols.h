/* Symbols of a running process.
   SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1  */

#ifndef SYMBOLS_H
#define SYMBOLS_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Return the address of NAME in the process of thread LWP, or 0.  */
uint64_t find_symbol (pid_t lwp, const char *name);

/* Return the value of NAME in IMAGE, or 0.  Only a program's full symbol
   table counts, so a library is treated as if it were stripped.  */
uint64_t search_image (const Elf64_Ehdr *image, const char *name,
		       bool is_program);

#endif /* SYMBOLS_H */
