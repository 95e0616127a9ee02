"""Mutated input for every parser that the project wrote, under ASan and UBSan: a seeded moment each, or ten minutes."""

import io
import json
import os
import subprocess
from decimal import Decimal

import fastavro
import pytest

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
    for case in CASES:
        texts = [text for text in case.get("files", {}).values() if isinstance(text, str)]
        for pattern in set(members(case["steps"], "format")):
            for line in "".join(texts).splitlines()[:4]:
                quoted = line.split('"')
                yield pattern + "\n" + (quoted[3] if line.startswith("{") and len(quoted) > 3 else line.split(",")[0])


def avro_files(_):
    types = {
        "t": ({"type": "long", "logicalType": "timestamp-millis"}, 1),
        "price": ({"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}, Decimal("1.25")),
        "choice": (["null", "string", "double"], "text"),
        "colour": ({"type": "enum", "name": "colour", "symbols": ["red", "green"]}, "green"),
        "digest": ({"type": "fixed", "name": "digest", "size": 2}, b"ab"),
        "lists": ({"type": "map", "values": {"type": "array", "items": "int"}}, {"k": [1, -2]}),
        "parent": (["null", "row"], None),
    }
    schema = {
        "type": "record",
        "name": "row",
        "fields": [{"name": name, "type": kind} for name, (kind, _) in types.items()],
    }
    row = {name: value for name, (_, value) in types.items()}
    for codec in ("null", "null", "deflate"):
        fastavro.writer(file := io.BytesIO(), schema, [row, row | {"parent": row}] * 20, codec, sync_marker=b"m" * 16)
        yield file.getvalue()


def segments(ovate):
    rows = [
        {"t": i, "s": f"s{i % 7}", "l": ["a", f"b{i}"], "n": i % 3 or None, "o": {"x": [i, "y"]}} for i in range(30)
    ]
    columns = ["s", "l", {"type": "long", "name": "n"}, {"type": "auto", "name": "o"}]
    front_coded = {"type": "frontCoded", "bucketSize": 4}
    plain = dict.fromkeys(["dimensionCompression", "metricCompression", "jsonCompression"], "uncompressed")
    for index in (
        {},
        plain | {"bitmap": {"type": "concise"}, "longEncoding": "auto", "stringDictionaryEncoding": front_coded},
    ):
        metrics = [
            {"type": "floatSum", "name": "f", "fieldName": "n"},
            {"type": "longLast", "name": "last", "fieldName": "n"},
        ]
        ovate.run(
            index_spec(
                "seeds", rows, dimensionsSpec={"dimensions": columns}, metricsSpec=metrics, tuning={"indexSpec": index}
            )
        )
    for listing in sorted(ovate.home.rglob("meta.smoosh")):
        yield listing.read_bytes() + b"\0" + listing.with_name("00000.smoosh").read_bytes()


SEEDS = {
    "avro": avro_files,
    "delimited": lambda _: case_files(".csv", ".tsv"),
    "expression": lambda _: members(STEPS, "expression"),
    "json": lambda _: case_files(".json"),
    "json_path": lambda _: [*members(STEPS, "expr"), "$[?(@.a > 1 && @.s =~ /h.*/)].o..k[-1:]", "$.tags.length()"],
    "segment": segments,
    "spec": lambda _: [json.dumps(step.get("task") or step.get("query") or {}) for step in STEPS],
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
