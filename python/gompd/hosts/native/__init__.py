# libdw as a host: a core, or the copy of a process, without gdb.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
