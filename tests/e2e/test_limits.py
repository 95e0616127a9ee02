"""Input past a stated limit is refused, and a column past Druid's is split."""

import json
import subprocess
import sys

import pytest

from tests.support import real_druid
from tests.support.prerequisites import require_programs
from tests.support.program import index_spec

CSV = {"type": "csv", "findColumnsFromHeader": True}


def local(path):
    return {"type": "local", "files": [str(path)]}


def test_too_many_chunks_are_refused_before_any_is_written(ovate):
    file = ovate.folder / "seconds.csv"
    file.write_text("t,n\n" + "".join(f"{1704067200000 + second * 1000},1\n" for second in range(600_000)))
    result = ovate.run(index_spec("d", local(file), CSV, granularitySpec={"segmentGranularity": "second"}), status=1)
    assert "more than 500000 segments" in result.stderr
    assert list(ovate.home.rglob("meta.smoosh")) == []


def test_too_many_columns_are_refused(ovate):
    result = ovate.run(index_spec("d", [{"t": 0, f"key{row}": 1} for row in range(20_100)]), status=1)
    assert "more than" in result.stderr and "columns" in result.stderr


@pytest.mark.parametrize("partitions", [{"type": "dynamic"}, {"type": "hashed", "numShards": 3}])
def test_a_small_budget_spills_and_gives_the_same_rows(ovate, partitions):
    file = ovate.folder / "rows.csv"
    file.write_text(
        "t,id,k\n" + "".join(f"{1704067200000 + i % 5000 * 60_000},id{i * 7919},k{i % 9}\n" for i in range(200_000))
    )
    spec = index_spec("free", local(file), CSV, tuning={"partitionsSpec": partitions})
    ovate.run(spec)
    report = json.loads(ovate.run(spec, "--datasource=bounded", "--memory=4M", "--json").stdout)
    assert report["ovate"]["spills"]["count"] > 0
    ovate("diff", "free", "bounded")


def test_a_column_past_two_gigabytes_makes_segments_that_druid_loads(ovate, long_run):
    if not long_run:
        pytest.skip("writes 5 GB; runs with --long")
    require_programs("java", "mvn")
    file = ovate.folder / "bodies.csv"
    with file.open("w") as out:
        out.write("t,body\n")
        for row in range(2300):
            out.write(f"{row},{row:08}{'x' * 1_000_000}\n")
    spec = index_spec("d", local(file), CSV, tuning={"partitionsSpec": {"type": "hashed", "numShards": 1}})
    ovate.run(spec, "--memory=12G")
    rows = []
    for listing in ovate.home.rglob("meta.smoosh"):
        dump = [
            sys.executable,
            real_druid.__file__,
            "tool",
            "dump-segment",
            "--directory",
            listing.parent,
            "--dump",
            "metadata",
        ]
        rows.append(json.loads(subprocess.check_output(dump))["numRows"])
    assert rows == [1150, 1150]
