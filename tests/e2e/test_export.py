"""`ovate export` from a home: formats, types and choices."""

import base64
import csv
import datetime
import json

import duckdb
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from tests.support.program import index_spec

ROWS = [
    {"t": "2024-01-01T00:00:01Z", "city": "Oslo", "tags": ["a", "b"], "n": 1, "f": 0.1, "xs": [1, 2], "doc": {"k": 1}},
    {"t": "2024-01-01T00:00:02Z", "city": 'say "hi",\nΩ', "tags": "c", "n": -2},
    {"t": "2024-01-02T00:00:03Z", "city": "", "f": 2.5, "xs": []},
    {"t": "2024-01-02T00:00:04Z", "city": "=1+1"},
    {"t": "2024-01-02T00:00:05Z"},
]
DIMENSIONS = [
    "city",
    "tags",
    {"name": "n", "type": "long"},
    {"name": "f", "type": "float"},
    {"name": "xs", "type": "auto", "castToType": "ARRAY<LONG>"},
    {"name": "doc", "type": "json"},
]


@pytest.fixture
def loaded(ovate):
    ovate.run(index_spec("d", ROWS, dimensionsSpec={"dimensions": DIMENSIONS}))
    return ovate


@pytest.mark.parametrize(("name", "read"), [("o.parquet", pa.parquet.read_table), ("o.arrow", pa.feather.read_table)])
def test_columnar_files_keep_types_and_nulls(loaded, name, read):
    assert loaded.json("export", "d", "-o", name)["rows"] == 5
    table = read(loaded.folder / name)
    assert table["__time"].type == pa.timestamp("ms", "UTC")
    assert table["__time"][0].as_py() == datetime.datetime(2024, 1, 1, 0, 0, 1, tzinfo=datetime.UTC)
    assert table["f"].type == pa.float32()
    assert table["city"].to_pylist() == [row.get("city") for row in ROWS]
    assert table["tags"].to_pylist() == [["a", "b"], ["c"], None, None, None]
    assert table["n"].to_pylist() == [1, -2, None, None, None]
    assert table["xs"].to_pylist() == [[1, 2], None, [], None, None]
    assert table["doc"].to_pylist() == ['{"k":1}', None, None, None, None]


def test_json_lines_load_back_as_they_were(loaded):
    rows = loaded.rows("d")
    assert rows[0] == {"__time": "2024-01-01T00:00:01.000Z"} | {k: v for k, v in ROWS[0].items() if k != "t"}
    loaded.run(index_spec("e", rows, timestampSpec={"column": "__time"}, dimensionsSpec={"dimensions": DIMENSIONS}))
    assert loaded.rows("e") == rows


def test_csv_guards_formulas_unless_raw(loaded):
    def exported(*options):
        loaded("export", "d", "-o", "o.csv", "--columns", "city,n,tags", *options)
        with (loaded.folder / "o.csv").open(newline="") as file:
            return list(csv.reader(file))

    assert exported()[:3] == [["city", "n", "tags"], ["Oslo", "1", '["a","b"]'], [ROWS[1]["city"], "-2", '["c"]']]
    assert exported()[4][0] == "'=1+1"
    assert (loaded.folder / "o.csv").read_text().endswith('"",,\n"\'=1+1",,\n,,\n')
    assert exported("--raw")[4][0] == "=1+1"


def test_csv_keeps_filtered_values_in_their_rows(ovate):
    ovate.run(index_spec("d", [{"t": "2024-01-01", "name": name} for name in "abc"]))
    kept = {"type": "mv-filtered", "name": "kept", "delegate": "name", "values": ["b"]}
    query = json.dumps({"queryType": "scan", "columns": ["name", "kept"], "virtualColumns": [kept]})
    assert ovate("export", "d", "--query", query, "--format=csv", "-o", "-").stdout == "name,kept\na,\nb,b\nc,\n"


def test_intervals_columns_and_filters_narrow_the_rows(loaded):
    not_oslo = json.dumps({"type": "not", "field": {"type": "selector", "dimension": "city", "value": "Oslo"}})
    rows = loaded.rows("d", "--interval", "2024-01-01/2024-01-02T00:00:04", "--columns", "f,n", "--filter", not_oslo)
    assert rows == [{"f": None, "n": -2}, {"f": 2.5, "n": None}]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            {"queryType": "timeseries", "granularity": "day", "aggregations": [{"type": "count", "name": "rows"}]},
            [{"__time": "2024-01-01T00:00:00.000Z", "rows": 2}, {"__time": "2024-01-02T00:00:00.000Z", "rows": 3}],
        ),
        ({"queryType": "scan", "columns": ["n"], "offset": 1, "limit": 1}, [{"n": -2}]),
        (
            {"queryType": "select", "dimensions": ["f"], "metrics": ["n"], "intervals": ["2024-01-01/PT2S"]},
            [{"__time": "2024-01-01T00:00:01.000Z", "f": 0.1, "n": 1}],
        ),
    ],
)
def test_a_query_gives_its_result(loaded, query, expected):
    assert loaded.rows("d", "--query", loaded.write_json("query.json", query)) == expected


def test_a_sketch_that_is_no_plain_estimate_keeps_its_value(ovate):
    ovate.run(index_spec("d", [{"t": "2024-01-01", "user": user} for user in "ab"]))
    options = {"estimate": {}, "bounded": {"errorBoundsStdDev": 2}, "raw": {"shouldFinalize": False}}
    totals = [{"type": "thetaSketch", "name": name, "fieldName": "user"} | more for name, more in options.items()]
    query = {"queryType": "timeseries", "dataSource": "d", "intervals": "2024/2025", "aggregations": totals}
    file = ovate.write_json("query.json", query)
    expected = json.loads(ovate("query", file).stdout)[0]["result"]
    ovate("export", "--query", file, "-o", "out.parquet")
    (row,) = pa.parquet.read_table(ovate.folder / "out.parquet").to_pylist()
    assert row["estimate"] == expected["estimate"] == 2
    assert json.loads(row["bounded"]) == expected["bounded"]
    assert row["raw"] == base64.b64decode(expected["raw"])


def test_long_segments_fill_row_groups_in_order(ovate):
    count = 140_000
    lines = (f"{1_700_000_000_000 + i},{'' if i % 5 == 0 else f'k{i % 70_001}'},{i}\n" for i in range(count))
    (ovate.folder / "in.csv").write_text("t,k,i\n" + "".join(lines))
    source = {"type": "local", "files": ["in.csv"]}
    dimensions = {"dimensions": ["k", {"name": "i", "type": "long"}]}
    ovate.run(index_spec("d", source, {"type": "csv", "findColumnsFromHeader": True}, dimensionsSpec=dimensions))
    expected = [(None if i % 5 == 0 else f"k{i % 70_001}", i) for i in range(count)]
    ovate("export", "d", "-o", "o.parquet")
    assert duckdb.execute("SELECT k, i FROM read_parquet(?)", [str(ovate.folder / "o.parquet")]).fetchall() == expected
    assert [(row["k"], row["i"]) for row in ovate.rows("d", "--threads", "4")] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "o.xlsx"], "--format"),
        (["-o", "o.csv", "--columns", "town"], "no column"),
        (["-o", "o.csv", "--filter", "{oops"], "--filter"),
        (["-o", "o.csv", "--via", "broker"], "no Broker"),
    ],
)
def test_a_wrong_call_is_refused(loaded, arguments, message):
    assert message in loaded("export", "d", *arguments, status=2).stderr
    assert not list(loaded.folder.glob("*o.*"))


def test_a_failed_export_leaves_the_old_file(loaded):
    (loaded.folder / "out").mkdir()
    (loaded.folder / "out/o.parquet").write_text("old")
    max(loaded.home.rglob("00000.smoosh")).write_bytes(b"damaged")
    loaded("export", "d", "-o", "out/o.parquet", status=1)
    assert [path.read_text() for path in (loaded.folder / "out").iterdir()] == ["old"]


def test_an_object_store_takes_the_file(loaded, s3):
    loaded("export", "d", "-o", f"{s3.uri}/o.parquet", env=s3.env)
    assert pa.parquet.read_table(pa.BufferReader(s3.get("o.parquet"))).num_rows == 5
