"""Inputs of other shapes than the headline workloads, each of which leans on another part of ingestion."""

from collections.abc import Callable
from pathlib import Path

import duckdb

from bench.workloads import FILES, Json, split, tpch_table, typed, write_spec

Database = duckdb.DuckDBPyConnection
DYNAMIC = {"type": "dynamic"}
JSON = {"type": "json"}
CSV = {"type": "csv", "findColumnsFromHeader": True}
EVENT_COLUMNS = {
    "dimensions": ["site", "country", "url", "visitor", *typed("long", "millis"), *typed("double", "price")]
}


def events(db: Database, rows: float, more: str = "", days: int = 4, drop: str = "") -> None:
    """Makes table t: page views in time order, with few, some and many distinct strings."""
    count = max(FILES, round(rows))
    db.execute(f"""CREATE OR REPLACE TABLE t AS SELECT {drop or "*"} {more} FROM (
        SELECT i, strftime(TIMESTAMP '2024-01-01' + to_milliseconds(i * {days * 86_400_000} // {count}),
                '%Y-%m-%dT%H:%M:%S.%gZ') AS t,
            'site-' || hash(i, 1) % 12 AS site, 'country ' || hash(i, 2) % (1 + hash(i, 3) % 200) AS country,
            '/shop/section-' || hash(i, 4) % 40 || '/item-' || hash(i, 5) % (1 + hash(i, 6) % 3000) AS url,
            md5((hash(i, 7) % {count // 5 + 1})::VARCHAR)[:16] AS visitor,
            (hash(i, 8) % 5000)::BIGINT AS millis, (hash(i, 9) % 100000) / 100 AS price
        FROM range({count}) rows(i)) ORDER BY i""")


def schema(dimensions: Json, segments: str = "day", **more: object) -> Json:
    granularity = {"segmentGranularity": segments, "queryGranularity": "none", "rollup": False}
    return {"timestampSpec": {"column": "t"}, "dimensionsSpec": dimensions, "granularitySpec": granularity} | more


def write_json(db: Database, out: Path, name: str, data_schema: Json) -> None:
    split(db, out / name, "json", "FORMAT json")
    write_spec(out, name, "json", JSON, data_schema, DYNAMIC)


def write_csv(db: Database, out: Path, name: str, data_schema: Json, options: str = "") -> None:
    split(db, out / name, "csv", f"FORMAT csv {options}")
    write_spec(out, name, "csv", CSV, data_schema, DYNAMIC)


def tpch_orders(db: Database, out: Path, scale: float) -> None:
    db.execute(f"CREATE OR REPLACE TABLE t AS FROM '{tpch_table('orders', out, scale)}'")
    strings = ["o_orderstatus", "o_orderpriority", "o_clerk", "o_comment"]
    columns = {"dimensions": strings + typed("long", "o_orderkey", "o_custkey") + typed("double", "o_totalprice")}
    write_csv(db, out, "tpch_orders", schema(columns, "year", timestampSpec={"column": "o_orderdate"}))


def wide_sparse(db: Database, out: Path, scale: float) -> None:
    fields = "list_transform(range(12), lambda k: 'field' || (k * 25 + (hash(i, k) % 25)::BIGINT))"
    values = "list_transform(range(12), lambda k: 'v' || hash(i, k, 1) % 50)"
    events(db, 200_000 * scale, drop=f"json_merge_patch(json_object('t', t), to_json(map({fields}, {values})))")
    split(db, out / "wide_sparse", "json", "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t'")
    write_spec(out, "wide_sparse", "json", JSON, schema({}), DYNAMIC)


def nested(db: Database, out: Path, scale: float) -> None:
    page = "{'url': url, 'timing': {'millis': millis}, 'tags': [site, country]}"
    events(db, 1e6 * scale, drop=f"t, {{'id': visitor, 'geo': {{'country': country}}}} AS who, {page} AS page, price")
    write_json(db, out, "nested", schema({"useSchemaDiscovery": True}))


def multi_values(db: Database, out: Path, scale: float) -> None:
    tags = "list_transform(range((hash(i) % 40)::BIGINT), lambda k: 'tag' || hash(i, k) % 5000)"
    events(db, 500_000 * scale, drop=f"t, site, {tags} AS tags")
    write_json(db, out, "multi_values", schema({"dimensions": ["site", "tags"]}))


def quoted_csv(db: Database, out: Path, scale: float) -> None:
    events(db, 2e6 * scale, """, 'said "' || site || '", then left ' || country AS note""")
    columns = {"dimensions": [*EVENT_COLUMNS["dimensions"], "note"]}
    write_csv(db, out, "quoted_csv", schema(columns), ", FORCE_QUOTE *")


def one_gzip(db: Database, out: Path, scale: float) -> None:
    events(db, 2e6 * scale)
    (out / "one_gzip").mkdir(exist_ok=True)
    db.execute(f"COPY t TO '{out}/one_gzip/all.json.gz' (FORMAT json, COMPRESSION gzip)")
    write_spec(out, "one_gzip", "gz", JSON, schema(EVENT_COLUMNS), DYNAMIC)


def transforms(db: Database, out: Path, scale: float) -> None:
    events(db, 2e6 * scale)
    expressions = {
        "section": "regexp_extract(url, 'section-([0-9]+)', 1)",
        "place": "concat(upper(country), '/', site)",
        "speed": "case_searched(millis < 100, 'fast', millis < 2000, 'fair', 'slow')",
        "hour": "timestamp_format(__time, 'yyyy-MM-dd HH', 'Europe/Paris')",
        "gross": "round(price * 1.19 + millis / 1000.0, 2)",
    }
    transform = {
        "transforms": [{"type": "expression", "name": name, "expression": text} for name, text in expressions.items()],
        "filter": {"type": "not", "field": {"type": "like", "dimension": "url", "pattern": "%item-7%"}},
    }
    columns = {"dimensions": ["section", "place", "speed", "hour", "visitor", *typed("double", "gross")]}
    write_json(db, out, "transforms", schema(columns, transformSpec=transform))


def sketches(db: Database, out: Path, scale: float) -> None:
    events(db, 3e6 * scale)
    kinds = {
        "hyperUnique": "visitor",
        "HLLSketchBuild": "visitor",
        "thetaSketch": "url",
        "quantilesDoublesSketch": "price",
    }
    metrics = [{"type": kind, "name": kind, "fieldName": field} for kind, field in kinds.items()]
    hourly = {"segmentGranularity": "day", "queryGranularity": "hour", "rollup": True}
    write_json(db, out, "sketches", schema({"dimensions": ["site"]}, metricsSpec=metrics, granularitySpec=hourly))


def time_pattern(db: Database, out: Path, scale: float) -> None:
    events(db, 2e6 * scale, drop="* REPLACE (strftime(t::TIMESTAMP, '%d/%b/%Y:%H:%M:%S.%g +0000') AS t)")
    time = {"column": "t", "format": "dd/MMM/yyyy:HH:mm:ss.SSS Z"}
    write_csv(db, out, "time_pattern", schema(EVENT_COLUMNS, timestampSpec=time))


def hourly_chunks(db: Database, out: Path, scale: float) -> None:
    """Two months of hours."""
    events(db, 500_000 * scale, days=61)
    write_csv(db, out, "hourly_chunks", schema(EVENT_COLUMNS, "hour"))


def hourly_years(db: Database, out: Path, scale: float) -> None:
    """Two years of hours, which take Druid so long that they have a suite of their own."""
    events(db, 2e6 * scale, days=731)
    write_csv(db, out, "hourly_years", schema(EVENT_COLUMNS, "hour"))


def plain_events(db: Database, out: Path, scale: float) -> None:
    events(db, 2e6 * scale)
    write_json(db, out, "plain_events", schema(EVENT_COLUMNS))


def binary_format(name: str) -> Callable[[Database, Path, float], None]:
    def make(db: Database, out: Path, scale: float) -> None:
        import chdb

        events(db, 4e6 * scale, drop="* EXCLUDE i REPLACE (epoch_ms(t::TIMESTAMP) AS t)")
        split(db, out / "scratch", "parquet", "FORMAT parquet")
        (out / name).mkdir(exist_ok=True)
        for i in range(FILES):
            converted = chdb.query(
                f"FROM file('{out}/scratch/part-{i}.parquet') SELECT *", name.upper() if name == "orc" else "Avro"
            )
            (out / name / f"part-{i}.{name}").write_bytes(converted.bytes())
        input_format = {"type": "avro_ocf" if name == "avro" else name}
        write_spec(out, name, name, input_format, schema(EVENT_COLUMNS), DYNAMIC)

    return make


BESIDE_DRUID = [
    tpch_orders,
    wide_sparse,
    nested,
    multi_values,
    quoted_csv,
    one_gzip,
    transforms,
    sketches,
    time_pattern,
    hourly_chunks,
    plain_events,
]
MAKERS = {make.__name__: make for make in BESIDE_DRUID} | {name: binary_format(name) for name in ("orc", "avro")}
