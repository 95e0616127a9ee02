"""The Python package on an embedded home, and DruidConn on both of its routes."""

import dataclasses
import functools
import inspect
import itertools
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ovate
from tests.support.fixtures_stores import ACCOUNT, AZURE_KEY, SECRET
from tests.support.program import index_spec

TIMES = [datetime(1960, 1, 1, tzinfo=UTC), datetime(2024, 1, 2, 3, 4, 5, 6000, tzinfo=UTC)]
TABLE = pa.table(
    {"at": pa.array(TIMES, pa.timestamp("ns", "UTC")), "city": ["Oslo", None], "n": [1, 2], "tags": [["b", "a"], []]}
)
ROWS = TABLE.rename_columns({"at": "__time"}).to_pylist()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_of(*arguments, **options):
    return pa.table(ovate.read(*arguments, **options)).sort_by("__time").to_pylist()


def batches(each):
    """An endless stream, which calls `each` with the number of every batch."""
    schema = pa.schema({"n": pa.int64()})
    return pa.RecordBatchReader.from_batches(
        schema, (each(n) or pa.record_batch([[n]], schema) for n in itertools.count())
    )


@pytest.mark.parametrize("convert", [pa.Table.to_reader, pa.Table.to_pandas, pl.DataFrame, duckdb.from_arrow])
def test_tables_of_every_library_load(convert):
    report = ovate.load(convert(TABLE), "d")
    assert report["rows"]["stored"] == 2
    assert rows_of("d") == ROWS


def test_every_library_reads():
    ovate.load(TABLE, "d")
    rows = ovate.read("d")
    assert pa.schema(rows).field("__time").type == pa.timestamp("ms", "UTC")
    assert pl.DataFrame(rows)["n"].sum() == pd.DataFrame.from_arrow(rows)["n"].sum() == 3
    assert duckdb.sql("select city from rows where n = 1").fetchall() == [("Oslo",)]


def test_a_read_is_narrowed_and_may_be_empty():
    ovate.load(TABLE, "d")
    assert rows_of("d", intervals="2024/2025") == ROWS[1:]
    oslo = {"type": "selector", "dimension": "city", "value": "Oslo"}
    assert pa.table(ovate.read("d", columns=["n"], filter=oslo)).to_pylist() == [{"n": 1}]
    assert rows_of("d", intervals="1990/1991") == []
    with pytest.raises(ovate.BadRequest, match="nope"):
        ovate.read("d", columns="nope")


def test_splits_are_read_by_another_process():
    ovate.load(TABLE, "d")
    splits = ovate.splits("d")
    assert len(splits) == 2
    program = """
import pickle, sys, pyarrow
for split in pickle.load(sys.stdin.buffer):
    print(*pyarrow.RecordBatchReader.from_stream(split).read_all()["n"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(splits), cwd="/") == b"1\n2\n"


def test_arrow_outlives_the_thread_that_first_needed_it_and_a_fork(tmp_path):
    pq.write_table(TABLE, tmp_path / "a.parquet")
    program = """
import os, sys, ovate
def load_thrice():
    for _ in range(3):
        ovate.load("a.parquet", "d", threads=1)
load_thrice()
if os.fork() == 0:
    load_thrice()
    os._exit(0)
assert os.wait()[1] == 0 and "pyarrow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert len(rows_of("d", home=tmp_path / "ovate-data")) == 6 * len(TABLE)


def test_specs_files_and_options(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("OVATE_HOME", str(tmp_path / "elsewhere"))
    spec = index_spec("d", [{"t": "2024-01-01", "n": 1}])
    assert ovate.dry_run(spec)["runs"]
    assert ovate.run(spec, datasource="e", threads=1, memory=".25G")["dataSource"] == "e"
    with pytest.raises(ovate.BadRequest, match="memory: expected a size"):
        ovate.run(spec, memory="much")
    ovate.run(index_spec("e", [], timestampSpec={"column": "at"}, dimensionsSpec={"dimensions": ["n"]}), table=TABLE)
    (tmp_path / "a.csv").write_text("t,n\n2024-01-03,x\n")
    with caplog.at_level(logging.INFO, "ovate"):
        ovate.load(tmp_path / "a.csv", "e")
    assert "commas" in caplog.text
    assert [row["n"] for row in rows_of("e", home=tmp_path / "elsewhere")] == ["1", "1", "2", "x"]


@pytest.mark.parametrize(("word", "is_set"), [("1", True), ("Yes", True), ("False", False), ("no", False), ("", False)])
def test_a_switch_in_the_environment_reads_as_it_does_for_the_command(monkeypatch, word, is_set):
    monkeypatch.setenv("OVATE_ALLOW_NEWER_DRUID", word)
    assert json.loads(ovate.options.encode({}))["options"]["allow_newer_druid"] is is_set


def test_failures_are_typed():
    with pytest.raises(ovate.BadRequest, match="dataSchema"):
        ovate.run({"type": "index_parallel", "spec": {}})
    with pytest.raises(ovate.TaskFailed, match="yesterday") as failure:
        ovate.run(index_spec("d", [{"t": "yesterday"}]))
    assert pickle.loads(pickle.dumps(failure.value)).report["rows"]["rejected"] == 1
    with pytest.raises(TypeError, match="__arrow_c_stream__"):
        ovate.load([{"n": 1}], "d")
    with pytest.raises(ovate.BadRequest, match="no_time_column"):
        ovate.load(pa.table({"when": ["2024-01-01"]}), "d")
    with pytest.raises(TypeError, match="hoem"):
        ovate.load(TABLE, "d", hoem="x")


def test_a_stream_that_fails_or_is_stopped_stores_nothing():
    load = functools.partial(ovate.load, no_time_column=True)
    load(pa.table({"n": [-1]}), "d")
    with pytest.raises(ovate.TaskFailed, match="by zero"):
        load(batches(lambda n: 0 * (1 // (100 - n))), "d", replace=True)
    stop = threading.Event()
    with pytest.raises(ovate.Cancelled):
        load(batches(lambda _: stop.set()), "d", replace=True, stop=stop)
    with pytest.raises(KeyboardInterrupt):
        load(batches(lambda n: n == 100 and os.kill(os.getpid(), signal.SIGINT)), "d", replace=True)
    assert [row["n"] for row in rows_of("d")] == [-1]


def test_druid_conn_has_tabsdatas_parameters():
    required = inspect.Parameter.empty
    assert [(name, given.default) for name, given in inspect.signature(ovate.DruidConn).parameters.items()] == [
        ("overlord_url", required),
        ("staging", required),
        ("time_column", None),
        ("segment_granularity", "ALL"),
        ("max_concurrent_subtasks", 1),
        ("max_rows_per_segment", 5_000_000),
        ("max_rows_in_memory", 1_000_000),
        ("http_timeout_sec", 300),
        ("credentials", None),
    ]
    staging = ovate.S3Config("b", "eu-west-1", "p", ovate.S3AccessKeyCredentials("hunter2", "hunter2"))
    conn = ovate.DruidConn("http://127.0.0.1:1", staging, credentials=ovate.UserPasswordCredentials("u", "hunter2"))
    assert "hunter2" not in repr(conn) and conn == dataclasses.replace(conn)
    with pytest.raises(AttributeError):
        conn.time_column = "t"


@pytest.mark.parametrize(
    "wrong",
    [
        {"overlord_url": "127.0.0.1:8090"},
        {"overlord_url": "http://u:hunter2@127.0.0.1"},
        {"staging": "s3://hunter2"},
        {"time_column": ""},
        {"segment_granularity": "WEEK"},
        {"max_concurrent_subtasks": 0},
        {"max_rows_per_segment": True},
        {"http_timeout_sec": "300"},
        {"credentials": ("u", "hunter2")},
    ],
)
def test_bad_values_raise_at_once(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))) as failure:
        ovate.DruidConn(**{"overlord_url": "http://127.0.0.1:1", "staging": None} | wrong)
    assert "hunter2" not in str(failure.value)


def config_of(store):
    if store.scheme == "s3":
        return ovate.S3Config(
            store.bucket, "us-east-1", "in", ovate.S3AccessKeyCredentials(ACCOUNT, SECRET), store.endpoint
        )
    if store.scheme == "azure":
        return ovate.AzureConfig(
            store.bucket, "in", ovate.AzureAccountKeyCredentials(ACCOUNT, AZURE_KEY), store.endpoint
        )
    return ovate.GCSConfig(store.bucket, "in", endpoint=store.endpoint)


def test_the_staged_route_appends_and_replaces(serve, store):
    endpoints = {name: url for name, url in store.env.items() if name.endswith("_ENDPOINT")}
    server = serve("--allow-host=127.0.0.1", env=endpoints)
    conn = ovate.DruidConn(server.url, config_of(store), "at", "DAY")
    assert conn.write(TABLE, "d").rows == conn.write(TABLE, "d").rows == 2
    assert rows_of("d") == [ROWS[0], ROWS[0], ROWS[1], ROWS[1]]
    conn.write(TABLE[1:], "d", if_table_exists="replace")
    assert [row["n"] for row in rows_of("d")] == [2]
    assert store.keys() == []


def test_the_direct_route_appends_and_replaces(druid, datasource):
    conn = ovate.DruidConn(druid.overlord, None, "at", "DAY")
    where = {"deep_storage": druid.deep_storage, "broker": druid.broker}
    assert conn.write(TABLE, datasource, **where).rows == 2
    assert rows_of(datasource, cluster=druid.overlord, via="broker") == ROWS
    dataclasses.replace(conn, time_column=None).write(TABLE.select(["n"])[:1], datasource, "replace", **where)
    (row,) = rows_of(datasource, cluster=druid.overlord, **where)
    assert (row["__time"], row["n"]) == (datetime(2000, 1, 1, tzinfo=UTC), 1)
