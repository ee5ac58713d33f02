# libgompd's routines and tables, for any host.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
