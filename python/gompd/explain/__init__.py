# The model in words, JSON and DOT.  It reads nothing itself.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
