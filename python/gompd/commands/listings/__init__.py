# The text of the "info omp" commands.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
