# A stopped process as plain data.  It knows no host and no wording.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
