# Turning what was read into text, JSON and DOT.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
