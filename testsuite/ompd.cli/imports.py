# scripts/check-imports passes our package, and fails what it should.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import os
import tempfile
from pathlib import Path

from as_user import check, execute

LINT = f"{os.environ['OMPD_TOP_SRCDIR']}/scripts/check-imports"

# What is said of each set of files.
CASES = {
    "a -> gompd.b": {"a": "from gompd import b", "b": "def f():\n import gompd.a"},
    "p -> gompd.q": {"p/a": "import gompd.q.a", "q/a": "", "q/b": "from ..p import a"},
    "a.py:1: gdb needs gdb": {"a": "import gdb"},
    "hosts.gdb.b needs gdb": {"a": "from gompd.hosts.gdb import b"},
}

for complaint, files in CASES.items():
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in files.items():
            path = Path(scratch, "gompd", f"{name}.py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        done = execute(LINT, f"{scratch}/gompd")
    check(complaint, done.returncode == 1 and complaint in done.stderr, done.stderr)
done = execute(LINT)
check("our package", done.returncode == 0, done.stderr)
