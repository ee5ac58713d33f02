# The build writes header.py from the C headers; see python/header.awk.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

from typing import Any

def __getattr__(name: str) -> Any: ...
