"""Spark with two executor processes, one of which is killed."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.fixtures_server import OvateServer
from tests.support.prerequisites import require_programs
from tests.support.program import Ovate
from tools.toolchain import python_environment


@pytest.fixture(scope="module")
def spark(tmp_path_factory, long_run):
    require_programs("java")
    folder = tmp_path_factory.mktemp("spark")
    make = f"from bench.inputs import spec_file; print(spec_file('flights', {1 if long_run else 0.1}))"
    flights = subprocess.check_output([python_environment("bench"), "-c", make], text=True).splitlines()[-1]
    job = Path(__file__).with_name("spark_jobs") / "cases.py"
    subprocess.run([python_environment("spark"), job, folder, flights], cwd=folder, check=True, timeout=1800)
    ovate = Ovate(folder)
    ovate("run", flights, "--datasource", "flights_alone")
    with OvateServer(ovate) as server:
        yield SimpleNamespace(ovate=ovate, server=server, **json.loads((folder / "result.json").read_text()))


def segments_of(spark, datasource):
    segments = spark.server.ok(f"/druid/coordinator/v1/metadata/datasources/{datasource}/segments?full")
    return sorted(segments, key=lambda segment: (segment["interval"], segment["shardSpec"].get("partitionNum")))


def folders_of(spark, datasource):
    return list((spark.ovate.home / "segments" / datasource).rglob("meta.smoosh"))


def test_flights_equal_those_of_one_process_though_an_executor_dies(spark):
    outcome = spark.flights_with_an_executor_killed
    assert outcome["killed"]
    shards = [
        [(s["interval"], s["shardSpec"]) for s in segments_of(spark, name)] for name in ("flights", "flights_alone")
    ]
    assert shards[0] == shards[1]
    spark.ovate("diff", "flights", "flights_alone")
    assert outcome["read_back"] == [outcome["rows"]["stored"], outcome["rows"]["read"]]
    assert len(folders_of(spark, "flights")) == len(shards[0])


def test_a_shuffle_makes_one_segment_of_each_small_chunk(spark):
    assert len(segments_of(spark, "dynamic")) == 3
    assert spark.ovate.rows("dynamic")[1] | {"__time": 0} == {"__time": 0, "id": 1, "page": "page 1", "pair": [1, None]}


def test_range_partitions_hold_only_their_range_and_a_retry_adds_no_row(spark):
    spark.ovate("diff", "ranges", "dynamic")
    shards = {segment["identifier"]: segment["shardSpec"] for segment in segments_of(spark, "ranges")}
    assert len(shards) == 3 + 3 + 1
    for batch in spark.server.query({"queryType": "scan", "dataSource": "ranges", "intervals": ["2024/2025"]}):
        shard = shards[batch["segmentId"]]
        assert all((shard["start"] or "") <= (row["page"] or "") < (shard["end"] or "~") for row in batch["events"])


def test_a_bad_row_fails_the_write_with_ovates_own_message(spark):
    assert spark.shuffled_writes.startswith("partition ")
    assert 'column "page"' in spark.shuffled_writes
    assert folders_of(spark, "bad_time") == []


def test_the_data_source_overwrites_and_appends_each_row_once(spark):
    assert spark.data_source["rows"] == 3010
    assert dict(spark.data_source["types"]) == {
        "__time": "timestamp",
        "id": "bigint",
        "page": "string",
        "pair": "array<bigint>",
    }


def test_an_abort_leaves_nothing(spark):
    assert "a planned fault" in spark.data_source["aborted"]
    assert folders_of(spark, "aborted") == []


def test_filters_are_pushed_down(spark):
    assert spark.data_source["filtered"] == [[1557, 1654]] * 3
    *filtered, everything = spark.data_source["partitions"]
    assert max(filtered) < everything
