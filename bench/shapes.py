"""Inputs of the shapes that are worst for memory."""

from pathlib import Path

from bench.variety import CSV, DYNAMIC, Database, schema, write_csv, write_json
from bench.workloads import write_spec


def many_chunks(db: Database, out: Path, scale: float) -> None:
    """100,000 hours, in no order."""
    hours = round(100_000 * scale)
    db.execute(f"""CREATE OR REPLACE TABLE t AS SELECT 1262304000000 + i * 7919 % {hours} * 3600000 + i % 1000 AS t,
        'page ' || hash(i) % 1000 AS page, i AS n FROM range({20 * hours}) rows(i)""")
    write_csv(db, out, "many_chunks", schema({"dimensions": ["page", {"type": "long", "name": "n"}]}, "hour"))


def many_columns(db: Database, out: Path, scale: float) -> None:
    rows = round(100_000 * scale)
    columns = ", ".join(f"'v' || hash(i, {column}) % 100 AS c{column}" for column in range(2000))
    db.execute(f"CREATE OR REPLACE TABLE t AS SELECT 1704067200000 + i AS t, {columns} FROM range({rows}) r(i)")
    write_csv(db, out, "many_columns", schema({}))


def all_distinct(db: Database, out: Path, scale: float) -> None:
    rows = round(8e6 * scale)
    columns = ", ".join(f"md5((i * 4 + {column})::VARCHAR) AS c{column}" for column in range(4))
    db.execute(f"CREATE OR REPLACE TABLE t AS SELECT 1704067200000 + i AS t, {columns} FROM range({rows}) r(i)")
    rolled_up = {"segmentGranularity": "day", "queryGranularity": "hour", "rollup": True}
    write_csv(db, out, "all_distinct", schema({}, granularitySpec=rolled_up))


def huge_fields(db: Database, out: Path, scale: float) -> None:
    """Each row has a field of 50 MB."""
    db.execute(f"""CREATE OR REPLACE TABLE t AS SELECT 1704067200000 + i AS t, repeat(md5(i::VARCHAR), 1562500) AS body
        FROM range({round(24 * scale)}) rows(i)""")
    write_json(db, out, "huge_fields", schema({}))


def many_files(_: Database, out: Path, scale: float) -> None:
    (out / "many_files").mkdir(exist_ok=True)
    for file in range(round(50_000 * scale)):
        rows = "".join(f"{1704067200000 + file * 20 + row},page {row},file {file}\n" for row in range(20))
        (out / f"many_files/{file}.csv").write_text("t,page,file\n" + rows)
    write_spec(out, "many_files", "csv", CSV, schema({}), DYNAMIC)


MAKERS = {make.__name__: make for make in (many_chunks, many_columns, all_distinct, huge_fields, many_files)}
