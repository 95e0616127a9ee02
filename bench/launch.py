"""Runs a command, then prints a line with its seconds, peak bytes and CPU seconds."""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\n[{time.perf_counter() - start}, {usage.ru_maxrss * 1024}, {usage.ru_utime + usage.ru_stime}]")
sys.exit(os.waitstatus_to_exitcode(status))
