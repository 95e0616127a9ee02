"""What a second thread gains, and how much of a load would be left to one core of many."""

import os
import shutil
import statistics
import subprocess
import time
from functools import partial

from bench.ingestion import TITLES
from bench.inputs import spec_of
from bench.report import Table, seconds, times
from bench.session import Session, medians_in_turns
from bench.workloads import Json

MANY = 32
CORES = len(os.sched_getaffinity(0))


def serial_share(session: Session, spec: Json, threads: int) -> float:
    """The share of a load's work that was done while no other thread ran or waited for a core.

    The kernel counts the whole machine's threads, so nothing else may run.
    """
    shutil.rmtree(session.home, ignore_errors=True)
    command = [str(session.program), "run", str(session.save(spec)), f"--threads={threads}", f"--home={session.home}"]
    serial = total = 0.0
    with open("/proc/loadavg", "rb") as load, subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        before = time.perf_counter()
        while process.poll() is None:
            time.sleep(0.001)
            ready = int(os.pread(load.fileno(), 100, 0).split()[3].split(b"/")[0]) - 1
            spent = time.perf_counter() - before
            before += spent
            serial += spent if ready <= 1 else 0
            total += spent * min(max(ready, 1), CORES)
    assert process.returncode == 0
    return serial / total


def speed_up(session: Session) -> Table:
    table = [["", "1 thread, s", "2 threads, s", "Speed-up", "Serial share with 2", f"With {MANY}"]]
    with session.disk_aside():
        for workload in TITLES:
            spec = spec_of(workload)
            loads = [partial(session.ingest, spec, f"--threads={count}", runs=1) for count in (1, 2)]
            one, two = medians_in_turns(loads, rounds=11)
            shares = [statistics.median(serial_share(session, spec, count) for _ in range(3)) for count in (2, MANY)]
            measured = [seconds(one), seconds(two), times(one / two, 1.8), *(f"{share:.1%}" for share in shares)]
            table.append([f"`{workload}`", *measured])
    return table
