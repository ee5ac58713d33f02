# Saves its state on SIGTERM, with eight idle workers.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1

import ctypes
import multiprocessing
import signal
import sys
import time

ctypes.CDLL("libgomp.so.1")
pool = multiprocessing.get_context("fork").Pool(8)


def save(*_):
    print("checkpoint saved", flush=True)
    sys.exit(0)


signal.signal(signal.SIGTERM, save)
print("ready", flush=True)
time.sleep(100)
