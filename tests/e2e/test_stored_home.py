"""Homes that earlier versions wrote, which every later version must open. Never write them afresh; add new ones.

`stored_homes/format-1.tar.gz` has the datasource `d`: a month of hashed segments (task `month`), whose second and third
days were replaced by a day and a tombstone (`days`), and an append with a nested column and a skipped row (`append`).
"""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.program import compact_spec, kill_spec
from tests.support.tagged_rows import shown, stray_files

HOMES = sorted(Path(__file__).with_name("stored_homes").glob("*.tar.gz"))


@pytest.fixture(params=HOMES, ids=lambda path: path.name)
def stored(ovate, request):
    with tarfile.open(request.param) as archive:
        archive.extractall(ovate.home, filter="data")
    return ovate


def test_a_stored_home_is_read_and_changed(stored):
    assert stored.json("verify")["segments"] == 4
    assert shown(stored) == {("month", 1): 4, ("days", 2): 2, ("append", 3): 1}
    assert stored.rows("d")[-1]["nested"] == {"a": [1, 2]}
    assert [(task["id"], task["status"]) for task in stored.json("ls", "--tasks")] == [
        (name, "SUCCESS") for name in ["append", "days", "month"]
    ]
    stored("undo", "append")
    stored("undo", "days")
    stored.run(compact_spec("d"))
    stored.run(kill_spec("d"))
    assert shown(stored) == {("month", day): 4 for day in [1, 2, 3]}
    assert stray_files(stored) == []


def test_a_newer_format_is_refused_by_name_and_left_alone(stored):
    catalog = stored.home / "catalog.db"
    with closing(sqlite3.connect(catalog)) as database:
        database.execute("PRAGMA user_version = 99")
    before = catalog.read_bytes()
    for result in [stored("ls", status=1), stored.run(kill_spec("d", markAsUnused=True), status=1)]:
        assert "catalog.db has format version 99" in result.stderr
    assert catalog.read_bytes() == before
