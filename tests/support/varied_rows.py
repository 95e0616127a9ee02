"""Seeded input with every type of column that a segment can hold, and the specs that go with it."""

import json
import random

WORDS = ["", "a", "ab", "Zürich", "東京", "\ufffd", "😀", "a text that is too long for any of the short forms " * 2]

PLAIN_DIMENSIONS = [
    "word",
    "name",
    "tags",
    "missing",
    {"name": "ordered", "multiValueHandling": "ARRAY"},
    {"name": "unindexed", "createBitmapIndex": False},
    *({"type": "long", "name": name} for name in ("small", "wide", "absent")),
    {"type": "float", "name": "ratio"},
    {"type": "double", "name": "price"},
]
AUTOMATIC_DIMENSIONS = [
    *({"type": "auto", "name": name} for name in ("text", "count", "cost", "flag", "mixed", "unset")),
    *({"type": "auto", "name": name} for name in ("words", "counts", "costs", "sometimes")),
    {"type": "auto", "name": "cast", "castToType": "ARRAY<DOUBLE>"},
    {"type": "json", "name": "doc"},
]
METRICS = [
    {"type": "count", "name": "n"},
    {"type": "longSum", "name": "long_sum", "fieldName": "small"},
    {"type": "floatMax", "name": "float_max", "fieldName": "ratio"},
    {"type": "doubleMin", "name": "double_min", "fieldName": "price"},
    {"type": "hyperUnique", "name": "unique", "fieldName": "name"},
    {"type": "longFirst", "name": "long_first", "fieldName": "small"},
    {"type": "floatLast", "name": "float_last", "fieldName": "ratio"},
    {"type": "doubleLast", "name": "double_last", "fieldName": "price"},
    {"type": "stringLast", "name": "string_last", "fieldName": "name"},
]
SKETCHES = [
    {"type": "HLLSketchBuild", "name": "hll", "fieldName": "name"},
    {"type": "thetaSketch", "name": "theta", "fieldName": "name", "size": 1024},
    {"type": "quantilesDoublesSketch", "name": "quantiles", "fieldName": "small"},
]

START = 1_709_769_600_000  # 2024-03-07


def _row(rng, number):
    def maybe(value):
        return None if rng.random() < 0.15 else value

    def some(make):
        return maybe([maybe(make()) for _ in range(rng.randrange(4))])

    def word():
        return rng.choice(WORDS)

    def count():
        return rng.randrange(-3, 9)

    def cost():
        return rng.randrange(400) / 4

    def anything():
        return rng.choice([word, count, cost])()

    document = {"id": maybe(count()), "at": {"city": maybe(word()), "x.y": cost()}, "tags": some(word)}
    extras = {"any": anything(), "items": [{"k": count(), "ok": True}, [cost()], word()], "big": 2**62 + number}
    return {
        "t": START + number * 1000 + rng.randrange(1000),
        "word": maybe(word()),
        "name": f"user {rng.randrange(700)}",
        "tags": some(word),
        "ordered": some(word),
        "unindexed": some(word),
        "small": maybe(count()),
        "wide": rng.randrange(2**40) - 2**20,
        "ratio": maybe(cost()),
        "price": maybe(rng.randrange(10**6) / 100),
        "text": maybe(word()),
        "count": maybe(count()),
        "cost": cost(),
        "flag": maybe(rng.random() < 0.5),
        "mixed": maybe(anything()),
        "words": some(word),
        "counts": some(count),
        "costs": some(cost),
        "sometimes": rng.choice([word(), some(anything)]),
        "cast": rng.choice([count(), some(count)]),
        "doc": maybe(document | (extras if number % 3 == 0 else {})),
    }


def write_varied_rows(path, count):
    """Each row has a time of its own, all within one day. Returns the inputSource."""
    rng = random.Random(1)
    path.write_text("".join(json.dumps(_row(rng, number)) + "\n" for number in range(count)))
    return {"type": "local", "files": [str(path)]}
