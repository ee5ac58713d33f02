# What gives memory, symbols, threads and frames.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
