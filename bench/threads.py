"""What a second thread gains, and how much of a load would be left to one core of many."""

import os
import shutil
import statistics
import subprocess
import time
from collections import Counter

from bench.ingestion import TITLES
from bench.inputs import spec_of
from bench.report import Table, seconds, times
from bench.session import Session
from bench.workloads import Json

MANY = 32
CORES = len(os.sched_getaffinity(0))


def seconds_by_ready_threads(session: Session, spec: Json) -> dict[int, float]:
    """For how long a load with many threads had each number of them running or waiting for a core.

    The kernel counts the whole machine's, so nothing else may run.
    """
    shutil.rmtree(session.home, ignore_errors=True)
    command = [session.program, "run", session.save(spec), f"--threads={MANY}", f"--home={session.home}"]
    spent: dict[int, float] = Counter()
    with open("/proc/loadavg", "rb") as load, subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        before = time.perf_counter()
        while process.poll() is None:
            time.sleep(0.001)
            others = int(os.pread(load.fileno(), 100, 0).split()[3].split(b"/")[0]) - 1
            now = time.perf_counter()
            spent[min(max(others, 1), MANY)] += now - before
            before = now
    assert process.returncode == 0
    return spent


def parallelism(session: Session, spec: Json) -> tuple[float, float]:
    """The share of the work that only one thread could do, and how many threads could work on average."""
    work = {ready: spent * min(ready, CORES) for ready, spent in seconds_by_ready_threads(session, spec).items()}
    total = sum(work.values())
    return work.get(1, 0) / total, total / sum(some / ready for ready, some in work.items())


def speed_up(session: Session) -> Table:
    table = [["", "1 thread, s", "2 threads, s", "Speed-up", f"Serial share of {MANY} threads", "Their parallelism"]]
    with session.disk_aside():
        for workload in TITLES:
            spec = spec_of(workload)
            # In turns, since the machine's speed drifts.
            pairs = [[session.ingest(spec, f"--threads={count}", runs=1).seconds for count in (1, 2)] for _ in range(5)]
            one, two = map(statistics.median, zip(*pairs, strict=True))
            serial, average = sorted(parallelism(session, spec) for _ in range(3))[1]
            measured = [seconds(one), seconds(two), times(one / two, 1.8), f"{serial:.1%}", f"{average:.1f}"]
            table.append([f"`{workload}`", *measured])
    return table
