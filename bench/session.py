"""What all benchmarks share: the program, a scratch folder, a real Druid, and the ways to time them."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.inputs import MissingInput, read_into_page_cache
from bench.workloads import Json
from tests.support import real_druid
from tools.toolchain import ROOT

DRUID_PORT = 19080
OTHER_DRUID_PORT = 19180


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    peak_bytes: int = 0
    cpu_seconds: float = 0
    output: str = ""


def time_process(command: Sequence[str | Path]) -> Timing:
    """From the start of the process to its end."""
    os.sync()
    # A child's peak memory starts at its parent's, so a small process starts it.
    launched = subprocess.run(
        [sys.executable, "-S", ROOT / "bench/launch.py", *command], cwd=ROOT, capture_output=True, text=True
    )
    if launched.returncode != 0:
        raise RuntimeError(f"{command} failed: {launched.stderr}")
    output, _, usage = launched.stdout.rstrip().rpartition("\n")
    seconds, peak_bytes, cpu_seconds = json.loads(usage)
    return Timing(seconds, peak_bytes, cpu_seconds, output)


def median_of(runs: int, measure: Callable[[], Timing]) -> Timing:
    return sorted(measure() for _ in range(runs))[runs // 2]


def medians_in_turns(measures: Sequence[Callable[[], Timing]], rounds: int) -> list[float]:
    """For a close comparison, since the machine's speed drifts."""
    timings = [[measure().seconds for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*timings, strict=True)]


def median_seconds(runs: int, work: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(seconds() for _ in range(runs))


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


class Session(contextlib.ExitStack):
    def __init__(self, scratch: Path, druid_port: int = DRUID_PORT) -> None:
        super().__init__()
        self.scratch = scratch
        self.program = Path(os.environ["OVATE_PROGRAM"])
        self.home = scratch / "home"
        self.druid_port = druid_port
        self.overlord = f"http://localhost:{druid_port + real_druid.PORTS['coordinator']}"
        self.broker = f"http://localhost:{druid_port + real_druid.PORTS['broker']}"

    def save(self, document: Json) -> Path:
        file = self.scratch / "document.json"
        file.write_text(json.dumps(document))
        return file

    @contextlib.contextmanager
    def disk_aside(self) -> Iterator[None]:
        """Keeps the home in memory for a while."""
        on_disk = self.home
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            self.home = Path(folder) / "home"
            try:
                yield
            finally:
                self.home = on_disk

    def run(self, *arguments: str | Path, program: Path | None = None) -> Timing:
        return time_process([program or self.program, *arguments, "--home", self.home])

    def ingest(self, spec: Json, *options: str, runs: int = 5, program: Path | None = None) -> Timing:
        """`ovate run` into an empty home, which is left with the last run's segments. The output is the report."""

        def run() -> Timing:
            shutil.rmtree(self.home, ignore_errors=True)
            return self.run("run", self.save(spec), "--json", *options, program=program)

        if "baseDir" in spec["spec"]["ioConfig"]["inputSource"]:
            read_into_page_cache(spec)
        return median_of(runs, run)

    def peer(self, name: str, spec: Json) -> Timing:
        def run() -> Timing:
            process = time_process(
                [sys.executable, "-m", "bench.peers", name, spec["spec"]["ioConfig"]["inputSource"]["baseDir"]]
            )
            return Timing(json.loads(process.output)["seconds"], process.peak_bytes, output=process.output)

        return median_of(3, run)

    def start_druid(self, extension: str, *options: str) -> Path:
        """It runs until the session ends."""
        if not (shutil.which("java") and shutil.which("mvn")):
            raise MissingInput("Java and Maven, for a real Druid")
        folder = self.scratch / "druid"
        script = [sys.executable, real_druid.__file__, f"--port={self.druid_port}", f"--extension={extension}"]
        self.callback(subprocess.run, [*script, "stop", str(folder)], check=True)
        subprocess.run([*script, "start", str(folder), "--heap=10g", *options], check=True, stdout=sys.stderr)
        return folder

    @cached_property
    def druid_folder(self) -> Path:
        """Starts the cluster on first use."""
        return self.start_druid("druid-datasketches", "--fast-queries")

    @contextlib.contextmanager
    def with_own_druid(self, extension: str, *options: str) -> Iterator["Session"]:
        """Another session, for a cluster that is set up otherwise or that would slow the later suites."""
        with (
            tempfile.TemporaryDirectory(dir=self.scratch) as scratch,
            Session(Path(scratch), OTHER_DRUID_PORT) as other,
        ):
            other.druid_folder = other.start_druid(extension, *options)
            yield other

    def druid_task(self, spec: Json) -> float:
        """The task's own duration, on an Indexer that is already running."""
        assert self.druid_folder.exists()
        os.sync()
        status = real_druid.run_task(self.overlord, spec)
        if status["statusCode"] != "SUCCESS":
            raise RuntimeError(f"Druid failed: {status['errorMsg']}")
        return float(status["duration"]) / 1000

    def count_rows(self, datasource: str) -> int:
        query = {"queryType": "timeseries", "dataSource": datasource, "intervals": ["1000/9000"], "granularity": "all"}
        answer = real_druid.http(f"{self.broker}/druid/v2", query | {"aggregations": [{"type": "count", "name": "n"}]})
        return sum(row["result"]["n"] for row in answer)

    def wait_until_served(self, datasource: str, rows: int) -> None:
        """Also checks that Druid stored as many rows as ovate, and keeps its loading out of the next timing."""
        deadline = time.monotonic() + 600
        while (found := self.count_rows(datasource)) != rows:
            if time.monotonic() > deadline:
                raise RuntimeError(f"the Broker counts {found} rows of {datasource}, not {rows}")
            time.sleep(0.1)
