"""Compares a step's outcome with Druid's, or with what the case wants instead."""

import json
import math


def canonical(value):
    """A sort key that the spelling and the last digits of a number do not change."""

    def rounded(text):
        return f"{float(text):.6g}"

    exact = json.dumps(value, sort_keys=True)
    return json.dumps(json.loads(exact, parse_float=rounded, parse_int=rounded)) + exact


def by_chunk(segments):
    """What must hold where the cut into segments is the writer's choice."""
    chunks = {}
    for segment in segments:
        chunk = chunks.setdefault(segment["interval"], {"shardTypes": [], "rows": []})
        chunk["shardTypes"] = sorted({*chunk["shardTypes"], segment["shardSpec"]["type"]})
        chunk["rows"] = sorted(chunk["rows"] + segment["rows"], key=canonical)
    return chunks


def differences(want, got, where=""):
    if isinstance(want, dict) and isinstance(got, dict):
        for key in want | got:
            yield from differences(want.get(key), got.get(key), f"{where}.{key}")
    elif isinstance(want, list) and isinstance(got, list) and len(want) == len(got):
        for index, pair in enumerate(zip(want, got, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    else:
        types = {type(want), type(got)}
        is_inexact = float in types and types <= {int, float}
        if not (math.isclose(want, got, rel_tol=1e-6) if is_inexact else len(types) == 1 and want == got):
            yield f"{where}: want {json.dumps(want)[:300]}, got {json.dumps(got)[:300]}"


def faults(case, step, recorded, got):
    want = {key: value for key, value in step.get("instead", recorded).items() if key not in ("error", "why")}
    error = got.get("error") or ""
    for word in want.pop("errorMentions", []):
        if word.lower() not in error.lower():
            yield f"the error does not mention {word!r}: {error!r}"
    if "rows" in want:
        want["rows"] = sorted(want["rows"], key=canonical)
        got = got | {"rows": sorted((row for s in got["segments"] for row in s["rows"]), key=canonical)}
    if case.get("compare") == "chunks" and "segments" in want:
        want, got = (outcome | {"segments": by_chunk(outcome["segments"])} for outcome in (want, got))
    for difference in differences(want, {key: got.get(key) for key in want}):
        yield difference + (f" ({error})" if error else "")
