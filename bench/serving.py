"""Getting `edits` into a real cluster, querying it, and reading it back out."""

import contextlib
import json
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from functools import cache, partial

from bench.ingestion import changed, stored_rows
from bench.inputs import spec_of
from bench.report import Table, megabytes, seconds, times
from bench.session import Session, median_of, median_seconds, time_process
from bench.workloads import Json

PORT = 19088
ALL = {"dataSource": "edits", "intervals": ["2015/2016"], "granularity": "all"}
ADDED = {"aggregations": [{"type": "longSum", "name": "added", "fieldName": "added"}]}
FILTER = {
    "type": "and",
    "fields": [
        {"type": "in", "dimension": "channel", "values": ["#en.wikipedia", "#de.wikipedia"]},
        {"type": "selector", "dimension": "isRobot", "value": "false"},
    ],
}
SCAN: Json = ALL | {"queryType": "scan", "resultFormat": "compactedList"}
QUERIES: dict[str, Json] = {
    "timeseries by hour": ALL | ADDED | {"queryType": "timeseries", "granularity": "hour"},
    "topN of `page`": ALL | ADDED | {"queryType": "topN", "dimension": "page", "metric": "added", "threshold": 10},
    "groupBy `channel`, `namespace`": ALL | ADDED | {"queryType": "groupBy", "dimensions": ["channel", "namespace"]},
    "filtered timeseries": ALL | ADDED | {"queryType": "timeseries", "granularity": "hour", "filter": FILTER},
    "scan of everything": SCAN,
}
READ = """
import sys, time, json, pyarrow, ovate
start = time.perf_counter()
reader = pyarrow.RecordBatchReader.from_stream(ovate.read("edits", **json.loads(sys.argv[1])))
rows = sum(batch.num_rows for batch in reader)
print(json.dumps([time.perf_counter() - start, rows]))
"""


def fetch(url: str, query: Json) -> None:
    """Receives the whole answer without parsing it."""
    request = urllib.request.Request(
        f"{url}/druid/v2", json.dumps(query).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request) as reply:
        while reply.read(1 << 20):
            pass


@cache
def publish_edits(session: Session) -> tuple[int, float]:
    """Loads `edits` into the cluster by the direct route. Returns its rows, and the seconds until all are served."""
    rows = stored_rows(session.ingest(spec_of("edits"), runs=1))
    assert session.druid_folder.exists()

    def publish(name: str) -> None:
        session.run(
            "run",
            session.save(spec_of("edits")),
            "--datasource",
            name,
            "--cluster",
            session.overlord,
            "--broker",
            session.broker,
        )
        session.wait_until_served(name, rows)

    names = ["edits", "edits_again", "edits_once_more"]
    return rows, median_seconds(len(names), lambda: publish(names.pop()))


@cache
def broker_scan_seconds(session: Session) -> float:
    publish_edits(session)
    return median_seconds(3, partial(fetch, session.broker, SCAN))


def cluster(session: Session) -> Table:
    rows, direct = publish_edits(session)
    start = time.perf_counter()
    session.druid_task(changed(spec_of("edits"), "dataSchema", dataSource="edits_submitted"))
    session.wait_until_served("edits_submitted", rows)
    submitted = time.perf_counter() - start
    header = ["", "`ovate run --cluster`, s", "Submitted to Druid, s", "Ratio"]
    return [header, ["`edits`", seconds(direct), seconds(submitted), times(submitted / direct, 8)]]


@contextlib.contextmanager
def server(session: Session) -> Iterator[str]:
    url = f"http://127.0.0.1:{PORT}"
    command = [
        session.program,
        "serve",
        f"--port={PORT}",
        "--home",
        session.home,
        "--allow-read",
        session.scratch.parent,
    ]
    with subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/status/health"):
                    break
                time.sleep(0.002)
            yield url
        finally:
            process.terminate()


def warm_seconds(url: str, query: Json) -> float:
    median_seconds(15, partial(fetch, url, query))
    return median_seconds(15, partial(fetch, url, query))


def queries(session: Session) -> Table:
    publish_edits(session)
    session.ingest(spec_of("edits"), runs=1)
    table = [["Query", "`ovate serve`, s", "Druid, s", "Ratio"]]
    with server(session) as url:
        for name, query in QUERIES.items():
            druid = broker_scan_seconds(session) if query is SCAN else warm_seconds(session.broker, query)
            ovate = median_seconds(3, partial(fetch, url, query)) if query is SCAN else warm_seconds(url, query)
            table.append([name, seconds(ovate), seconds(druid), times(druid / ovate, 2)])
    return table


def export(session: Session) -> Table:
    rows, _ = publish_edits(session)
    scan = broker_scan_seconds(session)
    table = [["Way", "Seconds", "Against the scan", "Peak, MB"], ["Druid's scan, unparsed", seconds(scan), "", ""]]
    address = {"cluster": session.overlord, "broker": session.broker}
    storage = str(session.druid_folder / "segments")

    def to_arrow(name: str, goal: float | None, **options: str) -> None:
        run = median_of(3, lambda: time_process([sys.executable, "-c", READ, json.dumps(address | options)]))
        taken, read = json.loads(run.output)
        assert read == rows
        table.append([name, seconds(taken), times(scan / taken, goal), megabytes(run.peak_bytes)])

    to_arrow("Deep storage to Arrow", 20, via="deep-storage", deep_storage=storage)
    to_arrow("Historical to Arrow", 1.5, via="historicals")
    to_arrow("Broker to Arrow", None, via="broker")
    options = [f"--{name}={value}" for name, value in (address | {"deep-storage": storage}).items()]
    run = median_of(3, lambda: session.run("export", "edits", "-o", session.scratch / "edits.parquet", *options))
    table.append(
        [
            "Deep storage to a Parquet file",
            seconds(run.seconds),
            times(scan / run.seconds, 4),
            megabytes(run.peak_bytes),
        ]
    )
    return table
