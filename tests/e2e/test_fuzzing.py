"""Mutated input for every parser that the project wrote, under ASan and UBSan: a seeded moment each, or ten minutes."""

import bz2
import json
import lzma
import os
import random
import re
import subprocess
import zlib
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.support import avro
from tests.support.prerequisites import ROOT
from tests.support.program import index_spec
from tools.build import build

CASES = [json.loads(file.read_text()) for file in sorted((ROOT / "tests/conformance").rglob("*.case"))]
STEPS = [step for case in CASES for step in case["steps"]]
FINDINGS = ROOT / "tests/fuzz/findings"


def members(value, name):
    """Every string under this key, at any depth."""
    if isinstance(value, dict) and isinstance(value.get(name), str):
        yield value[name]
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from members(inner, name)


def case_files(*suffixes):
    files = [item for case in CASES for item in case.get("files", {}).items()]
    return [text for name, text in files if name.endswith(suffixes) and isinstance(text, str)]


def times(_):
    for letter in "GCYxweEyDMdaKhHkmsSzZ":
        for width, text in (1, "1"), (2, "-99"), (3, "Jan"), (4, "+292278994"), (9, "999999999"), (3, "Asia/Tokyo"):
            yield f"yyyy {letter * width}\n2024 {text}"
    for case in CASES:
        texts = [text for text in case.get("files", {}).values() if isinstance(text, str)]
        for pattern in set(members(case["steps"], "format")):
            for line in "".join(texts).splitlines()[:4]:
                quoted = line.split('"')
                yield pattern + "\n" + (quoted[3] if line.startswith("{") and len(quoted) > 3 else line.split(",")[0])


AVRO_FIELDS = {
    "t": ({"type": "long", "logicalType": "timestamp-millis"}, 1),
    "day": ({"type": "int", "logicalType": "date"}, 19000),
    "micros": (["null", {"type": "long", "logicalType": "timestamp-micros"}], 2**62),
    "price": ({"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}, Decimal("1.25")),
    "sum": ({"type": "fixed", "name": "sum", "size": 9, "logicalType": "decimal", "precision": 20}, Decimal(-7)),
    "choice": (["null", "string", "double"], "text"),
    "colour": ({"type": "enum", "name": "colour", "symbols": ["red", "green"]}, "green"),
    "digest": ({"type": "fixed", "name": "digest", "size": 2}, b"ab"),
    "lists": ({"type": "map", "values": {"type": "array", "items": "int"}}, {"k": [1, -2]}),
    "nulls": ({"type": "array", "items": "null"}, [None, None]),
    "flag": ("boolean", True),
    "ratio": ("float", 0.5),
    "name": ("string", "é"),
    "parent": (["null", "row"], None),
}
AVRO_CODECS = {
    "null": bytes,
    "deflate": lambda data: zlib.compress(data, wbits=-15),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "snappy": lambda data: pa.compress(data, "snappy", asbytes=True) + zlib.crc32(data).to_bytes(4),
    "zstandard": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def avro_file(names, codec="null"):
    fields = [{"name": name, "type": AVRO_FIELDS[name][0]} for name in names]
    schema = {"type": "record", "name": "row", "fields": fields}
    row = {name: AVRO_FIELDS[name][1] for name in names}
    rows = (avro.encoded(schema, row) + avro.encoded(schema, row | {"parent": row})) * 10
    return avro.container(schema, codec, [(20, AVRO_CODECS[codec](rows))] * 2)


def avro_files(_):
    yield avro_file(AVRO_FIELDS)
    yield from (avro_file([name]) for name in AVRO_FIELDS)
    yield from (avro_file(["name", "lists"], codec) for codec in AVRO_CODECS)


def index_specs():
    yield {}
    for codec, bitmap, version in ("uncompressed", "concise", 0), ("uncompressed", "roaring", 1), ("lzf", "roaring", 1):
        yield dict.fromkeys(["dimensionCompression", "metricCompression", "jsonCompression"], codec) | {
            "bitmap": {"type": bitmap},
            "longEncoding": "auto",
            "stringDictionaryEncoding": {"type": "frontCoded", "bucketSize": 4, "formatVersion": version},
        }
    yield {"metricCompression": "none", "complexMetricCompression": "lz4"}
    yield {f"{part}Compression": "zstd" for part in ("dimension", "metric", "json", "complexMetric")}


def segments(ovate):
    """Few columns to a segment, since the first damaged one hides the others."""
    rows = [
        {
            "t": i,
            "s": f"s{i % 7}",
            "list": ["a", f"b{i}"][: i % 3],
            "n": i % 3 or None,
            "wide": i**9,
            "real": i / 4,
            "array": [i, None, 2],
            "variant": [i, "x", 0.5, ["y"], None][i % 5],
            "object": {"x": [i, "y"], "é": {"z": i / 2, "list": [{"k": None}, True]}},
        }
        for i in range(30)
    ]

    def typed(kind, *names):
        return [{"type": kind, "name": name} for name in names]

    def metrics(field, *kinds):
        return [{"type": kind, "name": kind, "fieldName": field} for kind in kinds]

    for dimensions, totals in (
        (["s", "list", "absent"], []),
        (typed("long", "n", "wide"), metrics("real", "floatSum", "doubleSum")),
        (typed("auto", "s", "n", "real"), []),
        (typed("auto", "array", "list", "variant"), []),
        (typed("auto", "object"), []),
        (["s"], metrics("n", "longLast", "doubleFirst", "floatLast", "stringFirst")),
        (["s"], metrics("n", "hyperUnique", "thetaSketch")),
    ):
        for index in index_specs():
            schema = {"dimensionsSpec": {"dimensions": dimensions}, "metricsSpec": totals}
            ovate.run(index_spec("seeds", rows, tuning={"indexSpec": index}, **schema))
    for listing in sorted(ovate.home.rglob("meta.smoosh")):
        yield listing.read_bytes() + b"\0" + listing.with_name("00000.smoosh").read_bytes()


ARGUMENTS = """a b c 0 1 -1 2 37 65 -2147483648 2147483648 9223372036854775807 (-9223372036854775807-1) 0.5 -1e308
    (0.0/0.0) null '' 'é' 'a,b' '%s%5d' '(a)|$2' '$.k[1]' 'P1M' 'PT0S' 'P999999999Y' 'yyyy-ww' 'Asia/Kolkata' 'EPOCH'
    'LONG' 'ARRAY<DOUBLE>' '10.0.0.1' '10.0.0.0/8' '::1/0' [] [1,null] ['x'] json_object('k',a)"""


def expressions(_):
    """Also calls of every function on awkward arguments, which mutation alone seldom reaches."""
    yield from members(STEPS, "expression")
    sources = "".join(file.read_text() for file in sorted((ROOT / "src/expression/functions").glob("*.cpp")))
    chooser = random.Random(1)
    for name in sorted(set(re.findall(r'[{(]"([a-z]\w+)"[,)]', sources))):
        for count in [1, 2, 3, 4] * 6:
            yield f"{name}({','.join(chooser.choices(ARGUMENTS.split(), k=count))})"


def json_paths(_):
    yield from members(STEPS, "expr")
    yield from ("$[?(@.a > 1 && @.s =~ /h.*/i)].o..k[-1:]", "$['a','s']", "$.o[0,1][*]", "$..[?(!(@.z) || @.z != $.a)]")
    for operator in ("==", "<=", "in", "nin", "contains", "subsetof", "anyof", "noneof", "size", "empty"):
        yield from (f"$[?(@.tags {operator} {operand})]" for operand in ("['x',null]", "2", "true", "'x'", "@.s"))
    for function in ("length", "min", "max", "sum", "avg", "stddev", "concat", "append"):
        yield from (f"$.tags.{function}()", f"$..k.{function}(1,'x',$.n)", f"$.{function}($.n,$.b)")


def specs(_):
    for step in STEPS:
        query = {"dataSource": "d", "intervals": ["2000/2100"]} | step.get("query", {})
        yield json.dumps(step.get("task", query)).replace("${DS}", "d")


SEEDS = {
    "avro": avro_files,
    "delimited": lambda _: case_files(".csv", ".tsv"),
    "expression": expressions,
    "json": lambda _: case_files(".json"),
    "json_path": json_paths,
    "segment": segments,
    "spec": specs,
    "time": times,
}


@pytest.mark.parametrize("target", SEEDS)
def test_no_input_does_worse_than_an_error(target, ovate, long_run):
    program = build("fuzz", profile="asan") / "fuzz"
    seeds = ovate.folder / "seeds"
    seeds.mkdir()
    contents = {seed if isinstance(seed, bytes) else seed.encode() for seed in SEEDS[target](ovate)}
    contents |= {file.read_bytes() for file in FINDINGS.glob(f"{target}-*")}
    for number, content in enumerate(sorted(contents)):
        (seeds / f"{number:05}").write_bytes(content)
    limits = ["1000000000", "600"] if long_run else ["1000", "600"]
    env = os.environ | {"ASAN_OPTIONS": "max_allocation_size_mb=2048:hard_rss_limit_mb=4096"}
    cause = ovate.folder / "input"
    result = subprocess.run(
        [program, target, seeds, cause, *limits], env=env, capture_output=True, text=True, errors="replace"
    )
    assert result.returncode == 0, f"keep {cause} in {FINDINGS} as {target}-NAME, and fix this:\n{result.stderr[:4000]}"
    inputs, _, accepted, _ = result.stdout.split()
    print(result.stdout)
    assert 0 < int(accepted) < int(inputs)
