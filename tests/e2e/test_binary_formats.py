"""Parquet, ORC, Avro and Arrow files, written by pyarrow and fastavro, load with the right values."""

import base64
import csv
import io
import random
import uuid
import zlib
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from tests.support.prerequisites import druid_samples
from tests.support.program import index_spec

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DISCOVERED = {"useSchemaDiscovery": True}
NO_TIME = {"column": "no such column", "missingValue": "2024-01-01"}
ONE_CHUNK = {"segmentGranularity": "all", "rollup": False}


def write_arrow(table, path, open_writer=pa.ipc.new_file, **options):
    with open_writer(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=70_000)


def write_avro(rows, path, fields, **options):
    schema = {
        "type": "record",
        "name": "row",
        "fields": [{"name": name, "type": kind} for name, kind in fields.items()],
    }
    with open(path, "wb") as out:
        fastavro.writer(out, schema, rows, **options)


def write_flat_avro(table, path, **options):
    kinds = {"int64": "long", "double": "double", "string": "string"}
    write_avro(
        table.to_pylist(), path, {field.name: ["null", kinds[str(field.type)]] for field in table.schema}, **options
    )


def spec_for(path, input_format, dimensions=DISCOVERED, time=NO_TIME):
    if isinstance(input_format, str):
        input_format = {"type": input_format.replace("avro", "avro_ocf")}
    dimensions = {"dimensions": dimensions} if isinstance(dimensions, list) else dimensions
    source = {"type": "local", "files": [str(path)]}
    return index_spec(
        "d", source, input_format, timestampSpec=time, dimensionsSpec=dimensions, granularitySpec=ONE_CHUNK
    )


def stored(ovate, *arguments, **options):
    """The rows that the file gives, with times in milliseconds."""
    ovate.run(spec_for(*arguments, **options))
    scan = {"queryType": "scan", "dataSource": "d", "intervals": ["0001/9999"]}
    return [row for part in ovate.json("query", ovate.write_json("scan.json", scan)) for row in part["events"]]


def columns(rows, key="n"):
    rows = sorted(rows, key=lambda row: row[key])
    return {name: [row[name] for row in rows] for name in rows[0] if name not in (key, "__time")}


def as_stored(value):
    if isinstance(value, datetime):
        return (value.replace(tzinfo=value.tzinfo or UTC) - EPOCH) // timedelta(milliseconds=1)
    if isinstance(value, date):
        return (value - EPOCH.date()) // timedelta(milliseconds=1)
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = dict(value)
    if isinstance(value, dict):
        return {key: as_stored(member) for key, member in value.items()}
    if isinstance(value, list):
        return [as_stored(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value


def plain_table(rows):
    chance = random.Random(1)
    return pa.table(
        {
            "n": range(rows),
            "few": [chance.choice(["a", "", "né", None]) for _ in range(rows)],
            "many": [chance.randbytes(16).hex() for _ in range(rows)],
            "x": [chance.choice([chance.random(), None]) for _ in range(rows)],
        }
    )


WRITERS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=40_000, dictionary_pagesize_limit=9999),
    "orc": lambda table, path: pa.orc.write_table(table, path, stripe_size=1 << 20, dictionary_key_size_threshold=0.5),
    "avro": write_flat_avro,
    "arrow": lambda table, path: write_arrow(table, path, compression="zstd"),
    "arrow stream": lambda table, path: write_arrow(table, path, pa.ipc.new_stream),
}

# A column, and what is stored of it.
COMMON_TYPES = {
    "flag": (pa.array([True, False, None]), [1, 0, None]),
    "small": (pa.array([-128, 127, None], pa.int8()), [-128, 127, None]),
    "big": (pa.array([2**53 + 1, -(2**63), None]), [2**53 + 1, -(2**63), None]),
    "single": (pa.array([0.5, -2, None], pa.float32()), [0.5, -2.0, None]),
    "text": (pa.array(["né", "", None]), ["né", "", None]),
    "day": (pa.array([date(1969, 12, 31), date(2024, 1, 1), None]), [-86_400_000, 1_704_067_200_000, None]),
    "nanos": (pa.array([1_999_999, -1_000_000_001, None], pa.timestamp("ns")), [1, -1001, None]),
    "far": (pa.array([datetime(9999, 12, 31), EPOCH, None], pa.timestamp("ms")), [253_402_214_400_000, 0, None]),
    "money": (pa.array([Decimal("12.30"), Decimal("-0.05"), None], pa.decimal128(9, 2)), [12.3, -0.05, None]),
    "wide": (
        pa.array([Decimal("-12345678901234567890.5"), 1, None], pa.decimal128(38, 9)),
        [-1.2345678901234567e19, 1.0, None],
    ),
    "list": (pa.array([["z", None], [], None]), [["z", None], [], None]),
    "lists": (pa.array([[[1], []], [None], None]), [[[1], []], [None], None]),
    "map": (pa.array([[(1, "a")], [], None], pa.map_(pa.int32(), pa.string())), [{"1": "a"}, {}, None]),
    "struct": (
        pa.array([{"at": date(1970, 1, 2), "in": {"b": [1.5]}}, {"at": None, "in": None}, None]),
        [{"at": 86_400_000, "in": {"b": [1.5]}}, {"at": None, "in": None}, None],
    ),
}
ARROW_TYPES = {
    "unsigned": (pa.array([2**32 - 1, 0, None], pa.uint32()), [2**32 - 1, 0, None]),
    "half": (pa.array([1.5, -2, None], pa.float32()).cast(pa.float16()), [1.5, -2.0, None]),
    "zoned": (pa.array([1, -1, None], pa.timestamp("s", "Asia/Tokyo")), [1000, -1000, None]),
    "view": (
        pa.array(["longer than twelve bytes", "", None], pa.string_view()),
        ["longer than twelve bytes", "", None],
    ),
    "large": (pa.array([["a"], [], None], pa.large_list(pa.large_string())), [["a"], [], None]),
    "pair": (pa.array([[1, 2], [3, 4], [5, None]], pa.list_(pa.int16(), 2)), [[1, 2], [3, 4], [5, None]]),
    "coded": (pa.array(["b", None, "b"], pa.dictionary(pa.int8(), pa.string())), ["b", None, "b"]),
    "coded_number": (pa.array([7, None, 7]).dictionary_encode(), [7, None, 7]),
    "huge": (pa.array([Decimal("1e50"), -1, None], pa.decimal256(60, 2)), [1e50, -1.0, None]),
}
IPC_TYPES = {
    "runs": (pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]), ["a", "a", None]),
    "shared": (pa.ListViewArray.from_arrays([1, 0, 0], [1, 2, 0], [5, 6]), [[6], [5, 6], []]),
    "either": (
        pa.UnionArray.from_sparse(
            pa.array([0, 1, 0], pa.int8()), [pa.array([{"a": 1}, None, None]), pa.array([0, 2, 0])]
        ),
        [{"a": 1}, 2, None],
    ),
    "id": (pa.array([uuid.UUID(int=255).bytes] * 3, pa.uuid()), [str(uuid.UUID(int=255))] * 3),
}


@pytest.mark.parametrize(
    ("kind", "types"),
    [("orc", COMMON_TYPES), ("parquet", COMMON_TYPES | ARROW_TYPES), ("arrow", COMMON_TYPES | ARROW_TYPES | IPC_TYPES)],
)
def test_every_type_keeps_its_value(ovate, tmp_path, kind, types):
    WRITERS[kind](pa.table({"n": range(3)} | {name: given for name, (given, _) in types.items()}), tmp_path / "f")
    assert columns(stored(ovate, tmp_path / "f", kind)) == {name: expected for name, (_, expected) in types.items()}


def test_int96_reaches_the_year_9999(ovate, tmp_path):
    table = pa.table({"n": range(3), "far": COMMON_TYPES["far"][0]})
    pq.write_table(table, tmp_path / "f", use_deprecated_int96_timestamps=True, store_schema=False)
    assert columns(stored(ovate, tmp_path / "f", "parquet"))["far"] == COMMON_TYPES["far"][1]


@pytest.mark.parametrize("time_format", ["auto", "iso", "posix", "micro", "yyyy-MM-dd"])
def test_a_typed_time_column_needs_no_format(ovate, tmp_path, time_format):
    pq.write_table(pa.table({"T": pa.array([123_456_789_000], pa.timestamp("us")), "n": [1]}), tmp_path / "f")
    rows = stored(ovate, tmp_path / "f", "parquet", time={"column": "t", "format": time_format})
    assert rows == [{"__time": 123_456_789, "n": 1}]


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_of_many_parts_gives_every_row_once(ovate, tmp_path, kind):
    table = plain_table(90_000)
    WRITERS[kind](table, tmp_path / "f")
    report = ovate.json("run", ovate.write_json("spec.json", spec_for(tmp_path / "f", kind.split()[0])))
    ovate("export", "d", "-o", "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").sort_by("n").select(table.column_names).cast(table.schema) == table
    counts = report["ingestionStatsAndErrors"]["payload"]["rowStats"]
    assert counts.get("totals", counts)["buildSegments"]["processedBytes"] == (tmp_path / "f").stat().st_size


@pytest.mark.parametrize("kind", WRITERS)
def test_a_truncated_file_fails_and_is_named(ovate, tmp_path, kind):
    WRITERS[kind](plain_table(50), tmp_path / "f")
    whole = (tmp_path / "f").read_bytes()
    for size in (3, len(whole) // 2, len(whole) - 8, len(whole) - 1):
        (tmp_path / "cut").write_bytes(whole[:size])
        assert str(tmp_path / "cut") in ovate.run(spec_for(tmp_path / "cut", kind.split()[0]), status=1).stderr
    assert not ovate.json("ls")


@pytest.mark.parametrize("kind", WRITERS)
def test_a_damaged_file_never_crashes(ovate, tmp_path, kind, long_run):
    WRITERS[kind](plain_table(20), tmp_path / "f")
    chance = random.Random(2)
    for _ in range(500 if long_run else 10):
        damaged = bytearray((tmp_path / "f").read_bytes())
        damaged[chance.randrange(len(damaged))] = chance.choice([0, 0x7F, 0x80, 0xFF])
        (tmp_path / "damaged").write_bytes(damaged)
        assert ovate.run(spec_for(tmp_path / "damaged", kind.split()[0]), "--dry-run", status=None).returncode in (0, 1)


@pytest.mark.parametrize("kind", ["parquet", "orc", "arrow"])
def test_only_needed_columns_are_decoded(ovate, tmp_path, kind):
    WRITERS[kind](pa.table({"bad": pa.array([b"caf\xe9"]).view(pa.string()), "good": ["a"]}), tmp_path / "f")
    assert stored(ovate, tmp_path / "f", kind, ["good"])[0]["good"] == "a"
    error = ovate.run(spec_for(tmp_path / "f", kind), status=1).stderr
    assert "UTF" in error and str(tmp_path / "f") in error


def test_a_bad_value_is_named_by_its_row(ovate, tmp_path):
    table = plain_table(90_000)
    WRITERS["parquet"](table.append_column("v", pa.array(["1"] * 88_887 + ["x"] + ["1"] * 1112)), tmp_path / "f")
    spec = spec_for(tmp_path / "f", "parquet", [{"type": "long", "name": "v"}])
    assert "88888" in ovate.run(spec, status=1).stderr


def test_a_name_in_another_letter_case_is_found_unless_that_is_ambiguous(ovate, tmp_path):
    spec = spec_for(tmp_path / "f", "parquet", ["price"])
    pq.write_table(pa.table({"Price": ["1"], "PRICE": ["2"]}), tmp_path / "f")
    assert '"price" could be the file\'s "Price" or "PRICE"' in ovate.run(spec, status=1).stderr
    pq.write_table(pa.table({"Price": ["1"]}), tmp_path / "f")
    ovate.run(spec)
    assert ovate.rows("d")[0]["price"] == "1"


def recompress_avro(path, codec):
    """fastavro needs more packages for these codecs, and pyarrow has them."""
    reader = fastavro.block_reader(io.BytesIO(path.read_bytes()))
    marker = bytes(range(16))
    with open(path, "wb") as out:
        out.write(b"Obj\x01")
        fastavro.schemaless_writer(out, {"type": "map", "values": "string"}, reader.metadata | {"avro.codec": codec})
        out.write(marker)
        for block in reader:
            plain = block.bytes_.getvalue()
            packed = pa.compress(plain, codec.replace("zstandard", "zstd"), asbytes=True)
            checksum = zlib.crc32(plain).to_bytes(4, "big") if codec == "snappy" else b""
            fastavro.schemaless_writer(out, "long", block.num_records)
            fastavro.schemaless_writer(out, "bytes", packed + checksum)
            out.write(marker)


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"])
def test_avro_codecs(ovate, tmp_path, codec):
    table = plain_table(6000)
    is_built_in = codec not in ("snappy", "zstandard")
    write_flat_avro(table, tmp_path / "f", codec=codec if is_built_in else "null", sync_interval=200_000)
    if not is_built_in:
        recompress_avro(tmp_path / "f", codec)
    assert columns(stored(ovate, tmp_path / "f", "avro")) == table.drop_columns("n").to_pydict()


def test_avro_types(ovate, tmp_path):
    chain = {"type": "record", "name": "a.link", "fields": [{"name": "next", "type": ["null", "link"]}]}
    cases = {
        "flag": ("boolean", True, 1),
        "single": ("float", 0.5, 0.5),
        "suit": ({"type": "enum", "name": "suit", "symbols": ["x", "y"]}, "y", "y"),
        "day": ({"type": "int", "logicalType": "date"}, date(1969, 12, 31), -86_400_000),
        "micros": (["null", {"type": "long", "logicalType": "timestamp-micros"}], -1, -1),
        "money": ({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, Decimal("-12.30"), -12.3),
        "list": ({"type": "array", "items": ["null", "long"]}, [2, None], [2, None]),
        "map": ({"type": "map", "values": "suit"}, {"k": "x"}, {"k": "x"}),
        "chain": (chain, {"next": {"next": None}}, {"next": {"next": None}}),
        "either": (["null", "long", "string"], "s", "s"),
        "raw": ({"type": "fixed", "name": "two", "size": 2}, b"hi", base64.b64encode(b"hi").decode()),
    }
    fields, row, expected = ({name: case[part] for name, case in cases.items()} for part in range(3))
    write_avro([row], tmp_path / "f", fields)
    (found,) = stored(ovate, tmp_path / "f", "avro", DISCOVERED | {"dimensions": ["raw"]})
    assert found == expected | {"__time": 1_704_067_200_000}
    for name in ("flag", "raw"):
        assert stored(ovate, tmp_path / "f", "avro", [name])[0][name] == {"flag": "true"}.get(name, expected[name])


def test_avro_reader_schema_and_unions_by_type(ovate, tmp_path):
    fields = {"old": "int", "dropped": "string", "either": ["null", "long", "string"]}
    write_avro([{"old": 1, "dropped": "x", "either": 5}], tmp_path / "f", fields)
    wanted = [
        {"name": "new", "aliases": ["old"], "type": "double"},
        {"name": "added", "type": "string", "default": "d"},
        {"name": "either", "type": fields["either"]},
    ]
    paths = [{"type": "path", "name": kind, "expr": f"$.either.{kind}"} for kind in ("long", "string")]
    input_format = {
        "type": "avro_ocf",
        "schema": {"type": "record", "name": "row", "fields": wanted},
        "extractUnionsByType": True,
        "flattenSpec": {"fields": paths},
    }
    (row,) = stored(ovate, tmp_path / "f", input_format, ["new", "added", "dropped", "long", "string"])
    assert list(row.values())[1:] == ["1.0", "d", None, "5", None]


def test_avro_that_declares_billions_of_empty_values_is_refused(ovate, tmp_path):
    write_avro([{"a": [None] * 3_000_000}], tmp_path / "f", {"a": {"type": "array", "items": "null"}})
    assert "more values than" in ovate.run(spec_for(tmp_path / "f", "avro"), status=1).stderr


def read_sample(path):
    if path.suffix == ".avro":
        with open(path, "rb") as source:
            return list(fastavro.reader(source))
    if path.suffix in (".csv", ".tsv"):
        return list(csv.DictReader(path.read_text().splitlines(), delimiter="," if path.suffix == ".csv" else "\t"))
    return (pq if path.suffix == ".parquet" else pa.orc).read_table(path).to_pylist()


@pytest.mark.parametrize("suffix", ["parquet", "orc", "avro", "csv", "tsv"])
def test_druids_sample_files(ovate, suffix):
    paths = sorted(druid_samples().glob(f"*/*.{suffix}"))
    assert len(paths) >= 3
    for path in paths:
        input_format = {"type": suffix, "findColumnsFromHeader": True} if suffix.endswith("sv") else suffix
        expected = [as_stored(row) for row in read_sample(path)]
        found = [{name: row.get(name) for name in expected[0]} for row in stored(ovate, path, input_format)]
        assert sorted(found, key=repr) == sorted(expected, key=repr), path.name
