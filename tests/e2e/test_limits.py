"""Input past a stated limit is refused in bounded memory and time, and a column past Druid's is split."""

import gzip
import io
import json
import lzma
import resource
import subprocess
import sys
import zipfile
import zlib
from datetime import date, timedelta

import pyarrow as pa
import pytest

from tests.support import avro, real_druid
from tests.support.prerequisites import require_programs
from tests.support.program import index_spec

CSV = {"type": "csv", "findColumnsFromHeader": True}
JSON = {"type": "json"}
MIB = 1 << 20


def local(path):
    return {"type": "local", "files": [str(path)]}


def refusal(ovate, command, document, status=1, mebibytes=1536, seconds=60):
    """What the program says, given this much memory and time. Running out of either does not count as refusing."""
    result = ovate(
        *(command, "-", "--threads=2", "--memory=256M"),
        input=document if isinstance(document, str) else json.dumps(document),
        status=status,
        timeout=seconds,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (mebibytes * MIB,) * 2),
    )
    return result.stderr


def refusal_of_file(ovate, content, input_format, seconds=60, **schema):
    file = ovate.folder / "input"
    file.write_bytes(content)
    said = refusal(ovate, "run", index_spec("d", local(file), input_format, **schema), seconds=seconds)
    assert list(ovate.home.rglob("meta.smoosh")) == []
    return said


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def bomb(head, unit, compress=zstd):
    """`head` and then 64 GiB of `unit`, as a series of compressed members."""
    return compress(head) + compress(unit * (16 * MIB // len(unit))) * 4096


def zipped(pieces, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive, archive.open("member", "w") as member:
        member.writelines(pieces)
    return file.getvalue()


@pytest.mark.parametrize(
    ("input_format", "head", "unit", "message"),
    [
        pytest.param(CSV, b"t,s\n0,a\n0,", b"x", "line 3: the row is longer than 268435456 bytes", id="csv"),
        pytest.param(CSV, b't,s\n0,"', b"x" * 99 + b"\n", "is a quote never closed?", id="quote"),
        pytest.param(CSV, b"t", b",s", "no header ends", id="header"),
        pytest.param(JSON, b'{"t":0}\n{"t":0,"s":"', b"x", "the row is longer than 268435456 bytes", id="json"),
        pytest.param(JSON, b'{\n"t":0,"s":', b"[\n", "the row is longer than 268435456 bytes", id="indented"),
    ],
)
def test_an_endless_row_is_refused(ovate, input_format, head, unit, message):
    assert message in refusal_of_file(ovate, bomb(head, unit), input_format)


def test_too_many_fields_are_refused(ovate):
    assert "more than 1000000 fields" in refusal_of_file(ovate, zstd(b"t,s\n0" + b"," * (100 * MIB) + b"x\n"), CSV)


ROW = b"0," + b"x" * 4000 + b"\n"


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: bomb(b"t,s\n", ROW), id="zstd"),
        pytest.param(lambda: bomb(b"t,s\n", ROW, lambda data: lzma.compress(data, preset=1)), id="xz"),
        pytest.param(lambda: zipped([bomb(b"t,s\n", ROW, gzip.compress)[: 32 * MIB]]), id="gzip-in-zip"),
    ],
)
def test_a_file_that_expands_too_far_is_refused(ovate, make):
    assert "expands to more than 1000 times its size" in refusal_of_file(ovate, make(), CSV)


@pytest.mark.parametrize("unit", [b"0,a\n", b"\n"])
def test_short_rows_that_expand_too_far_are_refused(ovate, long_run, unit):
    if not long_run:
        pytest.skip("reads hundreds of millions of lines; runs with --long")
    said = refusal_of_file(ovate, bomb(b"t,s\n0,a\n", unit), CSV, seconds=300)
    assert "expands to more than 1000 times its size" in said


def test_padding_that_expands_too_far_is_refused(ovate, long_run):
    """Zeros after a gzip member give no text, so only the archive around them can count them."""
    if not long_run:
        pytest.skip("compresses more than 1 GiB; runs with --long")
    archive = zipped([gzip.compress(b"t,s\n0,a\n"), *[bytes(MIB)] * 1100], zipfile.ZIP_BZIP2)
    assert "expands to more than 1000 times its size" in refusal_of_file(ovate, archive, CSV)


def test_a_large_window_is_refused(ovate):
    zstd_of_2_gib = b"\x28\xb5\x2f\xfd\x00\xa8" + b"\x21\x00\x00t\n0\n"
    assert "too much memory" in refusal_of_file(ovate, zstd_of_2_gib, CSV)
    xz = bytearray(lzma.compress(b"t\n0\n"))
    xz[16] = 38  # The block header's code for 2 GiB.
    xz[20:24] = zlib.crc32(xz[12:20]).to_bytes(4, "little")
    assert "window is larger than 1 GiB" in refusal_of_file(ovate, xz, CSV)


def test_a_deeply_nested_row_is_refused(ovate):
    row = b'{"t":0,"s":' + b"[" * 10**6 + b"]" * 10**6 + b"}\n"
    assert "nested more than 200" in refusal_of_file(ovate, row, JSON, dimensionsSpec={"useSchemaDiscovery": True})


def test_a_deeply_nested_spec_is_refused(ovate):
    assert "nested more than 200" in refusal(ovate, "run", '{"spec":' * 10**6 + "0" + "}" * 10**6, status=2)


@pytest.mark.parametrize(
    ("fields", "codec", "block", "message"),
    [
        pytest.param(["null", "row"], "null", lambda: b"\2" * 10**6 + b"\0", "deeper than 200", id="nesting"),
        pytest.param("string", "zstandard", lambda: bomb(b"", b"\0"), "expands to over 256 MiB", id="expansion"),
        pytest.param(
            {"type": "array", "items": "null"}, "null", lambda: b"\xfe" * 7 + b"\1\0", "far more values", id="items"
        ),
    ],
)
def test_an_avro_file_past_a_limit_is_refused(ovate, fields, codec, block, message):
    content = avro.container(
        {"type": "record", "name": "row", "fields": [{"name": "v", "type": fields}]}, codec, [(1, block())]
    )
    schema = {"timestampSpec": {"missingValue": "2000"}, "dimensionsSpec": {"useSchemaDiscovery": True}}
    assert message in refusal_of_file(ovate, content, {"type": "avro_ocf"}, **schema)


def doubled(times):
    return f"fold((x, all) -> concat(all, all), string_to_array(repeat('a,', {times}), ','), s)"


@pytest.mark.parametrize(
    ("expression", "status", "message"),
    [
        pytest.param("(" * 100_000 + "s" + ")" * 100_000, 2, "nested more than 200", id="nesting"),
        pytest.param("s" + "+s" * 100_000, 2, "more than 1000 operations", id="chain"),
        pytest.param("'" + "x" * 2 * MIB + "'", 2, "at most 1048576 bytes", id="length"),
        pytest.param(doubled(60), 1, "limit of 64 MiB", id="result"),
        pytest.param(
            "cartesian_fold((a, b, c, n) -> n + 1, many, many, many, 0)", 1, "1000000 lambda calls", id="lambdas"
        ),
        pytest.param("regexp_like(s, '^(?=a)(a|aa)+\\\\1$')", 1, "backtracks too much", id="retries"),
    ],
)
def test_an_expression_past_a_limit_is_refused(ovate, expression, status, message):
    rows = [{"t": 0, "s": "a" * 99 + "!", "many": list(range(2000))}]
    transform = {"type": "expression", "name": "result", "expression": expression}
    spec = index_spec("d", rows, transformSpec={"transforms": [transform]}, dimensionsSpec={"dimensions": ["result"]})
    assert message in refusal(ovate, "run", spec, status=status)


def test_a_deeply_nested_json_path_is_refused(ovate):
    field = {"type": "path", "name": "found", "expr": "$" + "[?(@" * 100_000 + ")]" * 100_000}
    spec = index_spec("d", [{"t": 0}], JSON | {"flattenSpec": {"fields": [field]}})
    assert "less nesting" in refusal(ovate, "run", spec, status=2)


def test_too_many_chunks_are_refused_before_any_is_written(ovate):
    rows = "t,n\n" + "".join(f"{1704067200000 + second * 1000},1\n" for second in range(600_000))
    said = refusal_of_file(ovate, rows.encode(), CSV, granularitySpec={"segmentGranularity": "second"})
    assert "more than 500000 segments" in said


def test_too_many_chunks_to_drop_are_refused(ovate):
    granularity = {"segmentGranularity": "second", "intervals": ["1000/3000"]}
    spec = index_spec("d", [{"t": 0}], granularitySpec=granularity, io={"dropExisting": True})
    ovate.run(index_spec("d", [{"t": 0}], granularitySpec={"segmentGranularity": "all"}))
    assert "more than 1000000 tombstones" in refusal(ovate, "run", spec)


def test_too_many_columns_are_refused(ovate):
    rows = "".join(f'{{"t":0,"key{row}":1}}\n' for row in range(1_000_000))
    assert "more than 20000" in refusal_of_file(ovate, rows.encode(), JSON)


def group_by(*dimensions, **fields):
    query = {"queryType": "groupBy", "dataSource": "d", "intervals": "1970/2100", "granularity": "all"}
    return query | {"dimensions": dimensions} | fields


def store_lists(ovate, days, values):
    """A segment a day, of one row. Grouping by its lists makes a group of each combination of their values."""
    rows = [
        {"t": str(date(2000, 1, 1) + timedelta(day))} | {name: [f"{day}-{i}" for i in range(values)] for name in "abc"}
        for day in range(days)
    ]
    ovate.run(index_spec("d", rows))


@pytest.mark.parametrize(
    ("days", "values", "message"),
    [
        pytest.param(1, 220, "more than 10000000 groups", id="one-segment"),
        pytest.param(200, 100, "more than 10000000 groups", id="many-segments"),
        pytest.param(1, 5000, "too many combinations", id="one-row"),
    ],
)
def test_too_many_groups_are_refused(ovate, days, values, message):
    store_lists(ovate, days, values)
    assert message in refusal(ovate, "query", group_by("a", "b", "c"), mebibytes=3072)


@pytest.mark.parametrize(("days", "values"), [(1, 1400), (200, 100)])
def test_totals_past_the_memory_budget_are_refused(ovate, days, values):
    store_lists(ovate, days, values)
    totals = [{"type": "count", "name": f"n{number}"} for number in range(200)]
    assert "more than the memory budget" in refusal(ovate, "query", group_by("a", "b", aggregations=totals))


def test_too_many_time_buckets_are_refused(ovate):
    ovate.run(
        index_spec("d", [{"t": "2000-01-01"}, {"t": "2000-12-31"}], granularitySpec={"segmentGranularity": "year"})
    )
    query = {"queryType": "timeseries", "dataSource": "d", "intervals": "1970/2100", "granularity": "second"}
    assert "1000000" in refusal(ovate, "query", query)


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
