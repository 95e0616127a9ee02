"""The same loads through each interface that users call."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from unittest import mock

from bench.inputs import MissingInput, spec_file, spec_of
from bench.report import Table, seconds, times
from bench.serving import server
from bench.session import Session, median_seconds, medians_in_turns, time_process
from bench.workloads import Json
from tests.support import real_druid
from tools.toolchain import ROOT, python_environment

PYTHON = """
import json, sys, time, ovate, pyarrow.parquet
table = pyarrow.parquet.read_table(sys.argv[3]) if sys.argv[3:] else None
start = time.perf_counter()
ovate.run(sys.argv[1], table=table, home=sys.argv[2])
print(time.perf_counter() - start)
"""


def through_server(session: Session, spec: Json) -> float:
    """From the submission until the status says SUCCESS."""
    shutil.rmtree(session.home, ignore_errors=True)
    with server(session) as url:

        def run() -> None:
            task = real_druid.http(f"{url}/druid/indexer/v1/task", spec)["task"]
            while (
                status := real_druid.http(f"{url}/druid/indexer/v1/task/{task}/status")["status"]["statusCode"]
            ) == "RUNNING":
                time.sleep(0.01)
            assert status == "SUCCESS"

        return median_seconds(3, run)


def through_python(session: Session, spec: Json, *table: str) -> float:
    command: list[str | Path] = [sys.executable, "-c", PYTHON, session.save(spec), session.home, *table]
    return sorted(float(time_process(command).output) for _ in range(3))[1]


def interfaces(session: Session) -> Table:
    table = [["Input", "Command, s", "Server, s", "`ovate.run`, s", "From a pyarrow table, s"]]
    for name, spec in {
        "1,000 events": spec_of("plain_events", 0.0005),
        "2,000,000 events": spec_of("plain_events"),
        "`table`": spec_of("table"),
    }.items():
        timings = [session.ingest(spec, runs=3).seconds, through_server(session, spec), through_python(session, spec)]
        io_config = spec["spec"]["ioConfig"]
        from_memory = io_config["inputFormat"]["type"] == "parquet" and through_python(
            session, spec, io_config["inputSource"]["baseDir"]
        )
        table.append([name, *map(seconds, timings), seconds(from_memory) if from_memory else ""])
    return table


def spark(session: Session) -> Table:
    if not shutil.which("java"):
        raise MissingInput("Java, for Spark")
    rows = spec_file("table").with_suffix("")
    job = time_process(
        [python_environment("spark"), ROOT / "bench/spark_job.py", spec_file("orders"), rows, session.scratch]
    )
    taken = json.loads(job.output.splitlines()[-1])
    return [
        ["`orders`", "Seconds", "Against Parquet"],
        ["Spark's repartitioned, sorted Parquet write", seconds(taken["parquet"]), ""],
        ["`ovate.spark.write`", seconds(taken["write"]), times(taken["write"] / taken["parquet"], 1.5, at_most=True)],
        ["`ovate.spark.run`, from the TSV files", seconds(taken["run"]), times(taken["run"] / taken["parquet"])],
        ["`ovate.spark.write` of 1,000 rows", seconds(taken["small"]), times(taken["small"] / taken["small parquet"])],
    ]


@mock.patch.dict(os.environ, PYTHONPATH="")
def wheel(session: Session) -> Table:
    """The command of an installed wheel, started through its console script."""
    subprocess.run([ROOT / "dev", "package"], check=True, stdout=sys.stderr)
    installed = session.scratch / "installed"
    # The wheel is for the Python that runs ./dev.
    subprocess.run(["python3", "-m", "venv", installed], check=True)
    newest = max((ROOT / "dist").glob("*.whl"), key=lambda file: file.stat().st_mtime)
    subprocess.run([installed / "bin/pip", "install", "--quiet", newest], check=True)
    table = [["", "Development build, s", "Wheel, s", "Ratio"]]
    for workload in ("edits", "flights"):
        programs = (session.program, installed / "bin/ovate")
        built, packaged = medians_in_turns(
            [partial(session.ingest, spec_of(workload), runs=1, program=program) for program in programs], rounds=9
        )
        table.append([f"`{workload}`", seconds(built), seconds(packaged), times(packaged / built, 1.05, at_most=True)])
    return table
