# Reading the program, through gdb and libgompd.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
