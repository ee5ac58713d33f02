# gdb as the host: its memory, symbols, threads, frames and variables.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
