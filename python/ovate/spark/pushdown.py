"""Turns Spark's filters into Druid's. Spark applies its own again, so these may let more rows through, never fewer."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from pyspark.sql import datasource as spark
from pyspark.sql.types import DoubleType, FloatType, LongType, StringType, StructType

from ovate.spark.shares import ETERNITY

MATCH_TYPES = {StringType(): "STRING", LongType(): "LONG", FloatType(): "DOUBLE", DoubleType(): "DOUBLE"}
LOWER_BOUNDS = (spark.GreaterThan, spark.GreaterThanOrEqual, spark.EqualTo)
UPPER_BOUNDS = (spark.LessThan, spark.LessThanOrEqual, spark.EqualTo)


def _compares_alike(value: object) -> bool:
    """Spark takes 0.0 for -0.0, and JSON has no NaN."""
    return value is not None and not (isinstance(value, float) and (value == 0 or not math.isfinite(value)))


def _druid_filter(condition: Any, schema: StructType) -> dict[str, Any] | None:
    path: tuple[str, ...] = getattr(condition, "attribute", ())
    if len(path) != 1 or path[0] not in schema.names or schema[path[0]].dataType not in MATCH_TYPES:
        return None
    column, match_type = path[0], MATCH_TYPES[schema[path[0]].dataType]
    typed = {"column": column, "matchValueType": match_type}
    if isinstance(condition, spark.IsNull):
        return {"type": "null", "column": column}
    if isinstance(condition, spark.In) and all(map(_compares_alike, condition.value)):
        return typed | {"type": "inType", "values": list(condition.value)}
    if not _compares_alike(getattr(condition, "value", None)):
        return None
    if isinstance(condition, spark.EqualTo):
        return typed | {"type": "equals", "matchValue": condition.value}
    # A column that reads as strings may be numbers in some segments, which Druid would then compare as numbers.
    if isinstance(condition, LOWER_BOUNDS + UPPER_BOUNDS) and match_type != "STRING":
        return typed | {"type": "range", "lower" if isinstance(condition, LOWER_BOUNDS) else "upper": condition.value}
    return None


def _interval(conditions: Iterable[Any]) -> str | None:
    lower, upper = [], []
    for condition in conditions:
        value = getattr(condition, "value", None)
        if getattr(condition, "attribute", ()) == ("__time",) and isinstance(value, datetime) and 1 < value.year < 9999:
            instant = value.astimezone(UTC)
            lower += [instant] * isinstance(condition, LOWER_BOUNDS)
            upper += [instant + timedelta(milliseconds=1)] * isinstance(condition, UPPER_BOUNDS)
    if not lower and not upper:
        return None
    start = max(lower).isoformat(timespec="milliseconds") if lower else ETERNITY[0]
    end = max([min(upper), *lower]).isoformat(timespec="milliseconds") if upper else ETERNITY[1]
    return f"{start}/{end}"


def narrowed(request: dict[str, Any], conditions: list[Any], schema: StructType) -> dict[str, Any]:
    """The arguments of `ovate.read`, with the conditions added."""
    fields = [*filter(None, [request["filter"], *(_druid_filter(condition, schema) for condition in conditions)])]
    combined = {"type": "and", "fields": fields} if fields else None
    return request | {"filter": combined, "intervals": request["intervals"] or _interval(conditions)}
