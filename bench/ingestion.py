"""Loading files, beside real Druid, DuckDB and ClickHouse."""

import copy
import json
import os
import tempfile
import time

from bench import shapes, variety
from bench.inputs import FOLDER, MissingInput, files_of, in_one_file, spec_of
from bench.report import Table, chart, megabytes, seconds, times
from bench.session import Session, Timing, folder_bytes, median_seconds
from bench.workloads import TUTORIAL, Json
from tests.support import real_druid
from tests.support.object_store import DRUID_S3_EXTENSION, druid_options, running_minio

TITLES = {
    "edits": "edits: 1.7 GB of JSON",
    "flights": "flights: 0.9 GB of CSV, rolled up",
    "orders": "orders: 0.7 GB of TSV, range partitions",
    "table": "table: 6 M rows of Parquet",
}
DRUID_GOALS = {"edits": 35, "flights": 35, "orders": 15}
PEER_GOALS = {"edits": 3, "flights": 3, "orders": 2.5}
COMPARED = ["Input", "Rows stored", "ovate, s", "Peer", "Peer, s", "Ratio"]
MINIO_PORT = 19089
CHART = FOLDER / "benchmark.svg"


def stored_rows(run: Timing) -> int:
    return int(json.loads(run.output)["ovate"]["rows"]["stored"])


def changed(spec: Json, section: str, **settings: object) -> Json:
    spec = copy.deepcopy(spec)
    spec["spec"][section] |= settings
    return spec


def parsing_floor(session: Session, spec: Json) -> float:
    """Reads every field and time, but no row lies in the intervals."""
    nowhere = changed(spec, "dataSchema", granularitySpec={"segmentGranularity": "day", "intervals": ["1000/P1D"]})
    return session.ingest(changed(nowhere, "ioConfig", dropExisting=True), runs=3).seconds


def writing_floor(session: Session, size: int) -> float:
    block = os.urandom(1 << 22)

    def write() -> None:
        with tempfile.TemporaryFile(dir=session.scratch, buffering=0) as file:
            for offset in range(0, size, len(block)):
                file.write(block[: size - offset])
            os.fsync(file.fileno())

    return median_seconds(3, write)


def druid_seconds(session: Session, spec: Json, rows: int, runs: int) -> tuple[float, int]:
    """The best of some runs, and the size of the segments."""
    best = float("inf")
    for run in range(runs):
        name = f"druid_{spec['spec']['dataSchema']['dataSource']}_{run}"
        best = min(best, session.druid_task(changed(spec, "dataSchema", dataSource=name)))
        session.wait_until_served(name, rows)
    return best, folder_bytes(session.druid_folder / "segments" / name)


def headline_column(session: Session, workload: str) -> tuple[dict[str, str], list[tuple[str, float]]]:
    spec = spec_of(workload)
    ovate = session.ingest(spec)
    size = folder_bytes(session.home / "segments")
    peers = {name: session.peer(name, spec) for name in ("DuckDB", "ClickHouse")}
    assert all(json.loads(peer.output)["rows"] == stored_rows(ovate) for peer in peers.values())
    bars = [("ovate", ovate.seconds), *((name, peer.seconds) for name, peer in peers.items())]
    cells = {f"{name}, s": seconds(value) for name, value in bars}
    if workload == "table":
        cells["Against the peers"] = times(peers["DuckDB"].seconds / ovate.seconds, 1.3) + " DuckDB"
    else:
        druid, druid_size = druid_seconds(session, spec, stored_rows(ovate), runs=1 if workload == "orders" else 2)
        bars.append(("Druid", druid))
        cells["Druid, s"] = seconds(druid)
        cells["Against Druid"] = times(druid / ovate.seconds, DRUID_GOALS[workload])
        cells["Against the peers"] = times(min(peers.values()).seconds / ovate.seconds, PEER_GOALS[workload])
        cells["ovate from one file, s"] = seconds(session.ingest(in_one_file(workload)).seconds)
        cells["Druid's segments, MB"] = megabytes(druid_size)
    cells["ovate's segments, MB"] = megabytes(size)
    cells["ovate's peak memory, MB"] = megabytes(ovate.peak_bytes)
    cells["Floor: parsing alone, s"] = seconds(parsing_floor(session, spec))
    cells["Floor: writing and syncing alone, s"] = seconds(writing_floor(session, size))
    return cells, bars


def headline(session: Session) -> Table:
    results = {workload: headline_column(session, workload) for workload in TITLES}
    CHART.write_text(chart({TITLES[workload]: bars for workload, (_, bars) in results.items()}))
    lines = [[label, *(cells.get(label, "") for cells, _ in results.values())] for label in results["edits"][0]]
    return [["", *(f"`{workload}`" for workload in results)], *lines]


def compared(name: str, rows: int, ovate: float, peer: str, peer_seconds: float, goal: float) -> list[str]:
    return [name, f"{rows:,}", seconds(ovate), peer, seconds(peer_seconds), times(peer_seconds / ovate, goal)]


def compaction(session: Session, rows: int) -> list[str]:
    """Merges the four days of plain_events, which both have just loaded, into one month."""
    task = {
        "type": "compact",
        "dataSource": "plain_events",
        "ioConfig": {"type": "compact", "inputSpec": {"type": "interval", "interval": "2024-01-01/P1M"}},
        "granularitySpec": {"segmentGranularity": "month"},
    }
    ovate = session.run("run", session.save(task))
    druid = session.druid_task(task | {"dataSource": "druid_plain_events_0"})
    return compared("compaction", rows, ovate.seconds, "Druid", druid, 15)


def years_of_hours(session: Session) -> Table:
    """Druid needs many minutes, so it is stopped once it is well past the goal."""
    spec = spec_of("hourly_years")
    ovate = session.ingest(spec, runs=1)
    name = f"{len(list(session.home.glob('segments/*/*'))):,} hourly chunks"
    limit = 20 * ovate.seconds
    with session.with_own_druid("druid-datasketches") as other:
        api = f"{other.overlord}/druid/indexer/v1/task"
        task = real_druid.http(api, spec)["task"]
        time.sleep(limit)
        status = real_druid.http(f"{api}/{task}/status")["status"]
    if status["statusCode"] == "RUNNING":
        return [COMPARED, compared(name, stored_rows(ovate), ovate.seconds, "Druid, stopped unfinished", limit, 15)]
    assert status["statusCode"] == "SUCCESS"
    return [COMPARED, compared(name, stored_rows(ovate), ovate.seconds, "Druid", status["duration"] / 1000, 15)]


def s3(session: Session) -> Table:
    """From MinIO into MinIO, which shares the machine."""
    table = [COMPARED]
    (session.scratch / "minio").mkdir()
    with running_minio(session.scratch / "minio", MINIO_PORT) as minio:
        bucket = minio.with_new_bucket()
        os.environ.update(bucket.env)
        with session.with_own_druid(DRUID_S3_EXTENSION, *druid_options(bucket)) as other:
            for workload in ("plain_events", "edits"):
                spec = spec_of(workload)
                uris = [bucket.put(f"{workload}/{file.name}", file.read_bytes()) for file in files_of(spec)]
                spec = changed(spec, "ioConfig", inputSource={"type": "s3", "uris": uris})
                ovate = session.ingest(spec, f"--deep-storage={bucket.uri}/ovate", runs=3)
                druid, _ = druid_seconds(other, spec, stored_rows(ovate), runs=1)
                table.append(compared(f"`{workload}`", stored_rows(ovate), ovate.seconds, "Druid", druid, 15))
    return table


def tutorial(session: Session) -> list[str]:
    if not TUTORIAL.exists():
        raise MissingInput("Druid's tutorial files in ../shared/druid-samples")
    spec = json.loads((TUTORIAL / "wikipedia-index.json").read_text())
    spec["spec"]["ioConfig"]["inputSource"]["baseDir"] = str(TUTORIAL)
    ovate = session.ingest(spec, runs=9)
    druid, _ = druid_seconds(session, spec, stored_rows(ovate), runs=3)
    return compared("Druid's tutorial", stored_rows(ovate), ovate.seconds, "Druid", druid, 10)


def other_inputs(session: Session) -> Table:
    table = [COMPARED]
    for workload in variety.MAKERS:
        spec = spec_of(workload)
        ovate = session.ingest(spec, runs=3)
        rows = stored_rows(ovate)
        if peer := {"orc": "DuckDB", "avro": "ClickHouse"}.get(workload):
            table.append(compared(f"`{workload}`", rows, ovate.seconds, peer, session.peer(peer, spec).seconds, 1))
        else:
            druid, _ = druid_seconds(session, spec, rows, runs=1)
            table.append(compared(f"`{workload}`", rows, ovate.seconds, "Druid", druid, 15))
        if workload == "plain_events":
            table.append(compaction(session, rows))
    return [*table, tutorial(session)]


def spills(session: Session) -> Table:
    """The tutorials' maxRowsInMemory."""
    table = [["", "By default, s", "`maxRowsInMemory` 25,000, s", "Slow-down"]]
    for workload in TITLES:
        spec = spec_of(workload)
        free = session.ingest(spec, runs=3).seconds
        spilled = session.ingest(changed(spec, "tuningConfig", maxRowsInMemory=25_000), runs=3).seconds
        slow_down = times(spilled / free, 1.5 if workload == "edits" else None, at_most=True)
        table.append([f"`{workload}`", seconds(free), seconds(spilled), slow_down])
    return table


def memory(session: Session) -> Table:
    """Three times the input in 1 GB, and how time grows with the input."""
    table = [["", "Scale 0.3, s", "Scale 3, s", "Growth", "Scale 3 in `--memory 1G`, s", "Slow-down", "Peak, MB"]]
    for workload in TITLES:
        small, large = (session.ingest(spec_of(workload, scale), runs=runs) for scale, runs in ((0.3, 3), (3, 1)))
        bounded = session.ingest(spec_of(workload, 3), "--memory=1G", runs=1)
        assert stored_rows(bounded) == stored_rows(large)
        growth = times(large.seconds / small.seconds, 12, at_most=True)
        slow_down = times(bounded.seconds / large.seconds, 2, at_most=True)
        table.append(
            [
                f"`{workload}`",
                seconds(small.seconds),
                seconds(large.seconds),
                growth,
                seconds(bounded.seconds),
                slow_down,
                megabytes(bounded.peak_bytes),
            ]
        )
    return table


def bad_shapes(session: Session) -> Table:
    table = [["Shape", "Rows stored", "No limit, s", "`--memory 1G`, s", "Peak, MB"]]
    for shape in shapes.MAKERS:
        # Removing 100,000 segments from a disk takes minutes.
        with session.disk_aside():
            free, bounded = (session.ingest(spec_of(shape), *options, runs=1) for options in ([], ["--memory=1G"]))
        assert stored_rows(bounded) == stored_rows(free)
        table.append(
            [
                f"`{shape}`",
                f"{stored_rows(free):,}",
                seconds(free.seconds),
                seconds(bounded.seconds),
                megabytes(bounded.peak_bytes),
            ]
        )
    return table
