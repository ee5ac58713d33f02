# Getting the report on a process or a core file, from outside it.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
