# Batch jobs: the watcher of "gompd run --report", and merging its reports.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
