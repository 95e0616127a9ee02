"""`ovate diff` on the home."""

import json

import pytest

from tests.support.program import index_spec

DIMENSIONS = {"useSchemaDiscovery": True}
ROWS = [
    {"t": "2024-01-01T01", "page": "a", "n": 1, "price": 0.3, "tags": ["x", "y"], "user": {"id": 1, "vip": True}},
    {"t": "2024-01-01T02", "page": "", "n": 0, "price": 2.5, "tags": [], "user": None},
    {"t": "2024-01-02T01", "page": None, "n": None, "price": 1.5, "tags": ["z"], "user": {"id": 2}},
]


def changed(*changes):
    return [row | change for row, change in zip(ROWS, [*changes, {}, {}], strict=False)]


@pytest.fixture
def diff(ovate):
    def compare(rows, *options, status, **keywords):
        ovate.run(index_spec("old", ROWS, dimensionsSpec=DIMENSIONS))
        ovate.run(index_spec("new", rows, dimensionsSpec=DIMENSIONS, **keywords))
        return ovate("diff", "old", "new", *options, status=status).stdout

    return compare


def test_order_partitions_and_chunks_do_not_count(diff):
    one_row_each = {"partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": 1}}
    months = {"segmentGranularity": "month", "rollup": False}
    assert "are the same. Rows: 3" in diff(ROWS[::-1], status=0, tuning=one_row_each, granularitySpec=months)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (changed({"page": "A"}), ["page"]),
        (changed({}, {"page": None}), ["page"]),
        (changed({}, {"n": None}), ["n"]),
        (changed({"t": "2024-01-01T01:00:00.001"}), ["__time"]),
        (changed({"tags": ["y", "x"]}), ["tags"]),
        (changed({"user": {"id": 2, "vip": True}}), ["user"]),
        (changed({"n": 0}, {"n": 1}), []),
    ],
)
def test_a_changed_value_is_traced_to_its_chunk_and_column(rows, columns, diff):
    first, second = json.loads(diff(rows, "--json", status=1))["chunks"]
    assert (first["same"], first["rows"], second["same"]) == (False, [2, 2], True)
    assert [column["column"] for column in first["columns"]] == columns


def test_rows_and_columns_that_are_missing(diff):
    printed = diff([{key: row[key] for key in row if key != "price"} for row in ROWS[:2]], status=1)
    lines = [line.split() for line in printed.splitlines()]
    assert ["price", "DOUBLE", "missing"] in lines
    assert ["2024-01-02T00:00:00.000Z/2024-01-03T00:00:00.000Z", "1", "0", "the", "number", "of", "rows"] in lines


def test_rounding_is_pointed_out_and_can_be_ignored(diff, ovate):
    assert "price (the totals agree but for rounding)" in diff(changed({"price": 0.1 + 0.2}), status=1)
    ovate("diff", "old", "new", "--ignore", "price")
    ovate("diff", "old", "new", "--interval", "2024-01-02/2024-01-03")


def test_an_unknown_datasource_is_refused(ovate):
    assert "typo has no segments" in ovate("diff", "typo", "other", status=2).stderr
