"""Moves the result of a Hive query into Druid, by way of a Parquet table. No row passes through Python."""

import contextlib
import json
import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from threading import Event
from typing import Any, Unpack
from urllib.parse import urlsplit

from ovate.errors import BadRequest, Cancelled, Error
from ovate.loading import Report, run, submit
from ovate.options import Options

log = logging.getLogger("ovate")

# Otherwise Hive shifts timestamps by the server's zone, writes old dates in the Julian calendar, and nests folders.
STAGING_SETTINGS = {
    "hive.parquet.write.int64.timestamp": "true",
    "hive.parquet.date.proleptic.gregorian": "true",
    "hive.optimize.union.remove": "false",
}
# As a string dimension, Druid would store these as milliseconds or a double. Hive's own text is what users know.
STAGED_AS_TEXT = ("date", "timestamp", "decimal")


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def quote_text(text: object) -> str:
    return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n").replace("\r", "\\r") + "'"


class _Session:
    """Runs statements on a DB-API connection. With PyHive and impyla, a running one can be stopped."""

    def __init__(self, connection: Any, stop: Event) -> None:
        self.cursor = connection.cursor()
        self.stop = stop

    def fetch(self, statement: str) -> list[Sequence[Any]]:
        self.cursor.execute(statement)
        return list(self.cursor.fetchall())

    def execute(self, statement: str) -> None:
        log.info("%s", statement)
        self.cursor.execute(statement)

    def execute_long(self, statement: str) -> None:
        log.info("%s", statement)
        cursor = self.cursor
        if hasattr(cursor, "execute_async"):
            cursor.execute_async(statement)
            self._wait(cursor.is_executing, cursor.cancel_operation)
            if cursor.execution_failed():
                cursor.fetchall()  # Raises the server's error.
        elif hasattr(cursor, "poll"):
            from TCLIService.ttypes import TOperationState as State

            cursor.execute(statement, async_=True)
            running = (State.INITIALIZED_STATE, State.PENDING_STATE, State.RUNNING_STATE)
            self._wait(lambda: cursor.poll().operationState in running, cursor.cancel)
            if (status := cursor.poll()).operationState != State.FINISHED_STATE:
                raise Error(f"Hive could not run the query: {status.errorMessage}")
        else:
            cursor.execute(statement)

    def _wait(self, is_running: Any, cancel: Any) -> None:
        try:
            while is_running():
                if self.stop.wait(0.2):
                    raise Cancelled("stopped")
        except BaseException:
            with contextlib.suppress(Exception):
                cancel()
            raise

    @contextlib.contextmanager
    def setting(self, name: str, value: str) -> Iterator[None]:
        _, is_known, before = self.fetch(f"SET {name}")[0][0].partition("=")
        if is_known:
            self.cursor.execute(f"SET {name}={value}")
        try:
            yield
        finally:
            if is_known:
                self.cursor.execute(f"SET {name}={before}")

    def columns(self, table: str) -> dict[str, str]:
        return {row[0].strip(): row[1].strip() for row in self.fetch(f"DESCRIBE {table}")}

    def location(self, table: str) -> str:
        return str(
            next(row[1] for row in self.fetch(f"DESCRIBE FORMATTED {table}") if row[0].strip() == "Location:")
        ).strip()


def input_source(location: str) -> dict[str, Any]:
    """Druid's input source for all files under a table's location."""
    parts = urlsplit(location, allow_fragments=False)
    path = parts.path.rstrip("/") + "/"
    if parts.scheme == "file":
        return {"type": "local", "baseDir": parts.path, "filter": "*"}
    if parts.scheme in ("s3", "s3a", "s3n"):
        return {"type": "s3", "prefixes": [f"s3://{parts.netloc}{path}"]}
    if parts.scheme == "gs":
        return {"type": "google", "prefixes": [f"gs://{parts.netloc}{path}"]}
    if parts.scheme in ("abfs", "abfss", "wasb", "wasbs"):
        container, _, host = parts.netloc.partition("@")
        return {"type": "azureStorage", "prefixes": [f"azureStorage://{host.split('.')[0]}/{container}{path}"]}
    return {"type": "hdfs", "paths": location}


def _column_named(name: str, columns: Mapping[str, str], role: str) -> str:
    """Hive ignores the letter case of names, and Druid does not."""
    if name.lower() not in columns:
        raise BadRequest(f"{role} names {name!r}, but the query's columns are {', '.join(columns)}")
    return name.lower()


def _resolved(metric: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    if metric.get("type") == "count" or "fieldName" not in metric:
        return {key: value for key, value in metric.items() if key != "fieldName"}
    return {**metric, "fieldName": _column_named(metric["fieldName"], columns, "metric_spec")}


def _rows_read(report: Report) -> int | None:
    if "rows" in report:
        return int(report["rows"]["read"])
    stats = report.get("ingestionStatsAndErrors", {}).get("payload", {}).get("rowStats", {})
    built = stats.get("totals", stats).get("buildSegments")
    return built and sum(built[name] for name in ("processed", "processedWithError", "thrownAway", "unparseable"))


def _stage(
    hive: _Session,
    view: str,
    table: str,
    as_text: Sequence[str],
    properties: Mapping[str, Any],
    cleanup: contextlib.ExitStack,
) -> int:
    """Writes the view's rows as Parquet, and returns how many they are."""
    for setting, value in STAGING_SETTINGS.items():
        cleanup.enter_context(hive.setting(setting, value))
    selected = ", ".join(
        f"CAST({quote_name(column)} AS STRING) AS {quote_name(column)}" if column in as_text else quote_name(column)
        for column in hive.columns(view)
    )
    defaults = {"parquet.compression": "SNAPPY", "transactional": "false"}
    listed = ", ".join(f"{quote_text(key)}={quote_text(value)}" for key, value in {**defaults, **properties}.items())
    cleanup.callback(hive.execute, f"DROP TABLE IF EXISTS {table} PURGE")
    hive.execute_long(
        f"CREATE TABLE {table} STORED AS PARQUET TBLPROPERTIES ({listed}) AS SELECT {selected} FROM {view}"
    )
    return int(hive.fetch(f"SELECT count(*) FROM {table}")[0][0])


def _task(schema: Mapping[str, Any], location: str, num_shards: int, target_rows: int, subtasks: int) -> dict[str, Any]:
    if num_shards != -1 and target_rows == -1:
        size = {"numShards": num_shards}
    else:
        size = {"targetRowsPerSegment": 5_000_000 if target_rows == -1 else target_rows}
    io_config = {"type": "index_parallel", "inputSource": input_source(location), "inputFormat": {"type": "parquet"}}
    tuning = {
        "type": "index_parallel",
        "partitionsSpec": {"type": "hashed", **size},
        "forceGuaranteedRollup": True,
        "maxParseExceptions": 0,
        "maxNumConcurrentSubTasks": subtasks,
    }
    return {"type": "index_parallel", "spec": {"dataSchema": schema, "ioConfig": io_config, "tuningConfig": tuning}}


def transfer(
    connection: Any,
    sql: str,
    datasource: str,
    ts_dim: str,
    *,
    metric_spec: Sequence[Mapping[str, Any]] | None = None,
    intervals: str | Sequence[str] | None = None,
    num_shards: int = -1,
    target_partition_size: int = -1,
    query_granularity: str = "NONE",
    segment_granularity: str = "DAY",
    tblproperties: Mapping[str, Any] | None = None,
    staging_database: str = "druid",
    max_concurrent_subtasks: int = 2,
    stop: Event | None = None,
    **options: Unpack[Options],
) -> Report:
    """Replaces the time chunks that the query's rows fall in, rolled up, and returns the task's report.

    With `cluster` and no `deep_storage`, the cluster's own workers read the staged files. Otherwise this process builds
    the segments. The staging table is dropped whatever happens, so a retry is safe. Setting `stop` cancels it.
    """
    hive = _Session(connection, stop or Event())
    name = f"ovate_{uuid.uuid4().hex}"
    view, table = (f"{quote_name(staging_database)}.{name}{suffix}" for suffix in ("_query", ""))
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(hive.cursor.close)
        # The view tells the columns' types without running the query.
        cleanup.callback(hive.execute, f"DROP VIEW IF EXISTS {view}")
        hive.execute(f"CREATE VIEW {view} AS\n{sql.strip().rstrip(';')}\n")
        columns = hive.columns(view)
        time_column = _column_named(ts_dim, columns, "ts_dim")
        metrics = [_resolved(metric, columns) for metric in metric_spec or [{"type": "count", "name": "count"}]]
        measured = {metric.get("fieldName") for metric in metrics}
        dimensions = [column for column in columns if column != time_column and column not in measured]

        as_text = [column for column in dimensions if columns[column].startswith(STAGED_AS_TEXT)]
        as_text += [column for column, kind in columns.items() if kind == "timestamp with local time zone"]
        properties = {**(tblproperties or {}), "external.table.purge": "true"}
        staged_rows = _stage(hive, view, table, as_text, properties, cleanup)
        if staged_rows == 0:
            log.warning("the query gave no rows, so %s is left as it was", datasource)
            return {"dataSource": datasource, "stagedRows": 0}

        schema = {
            "dataSource": datasource,
            "timestampSpec": {"column": time_column, "format": "auto"},
            "dimensionsSpec": {"dimensions": dimensions},
            "metricsSpec": metrics,
            "granularitySpec": {
                "segmentGranularity": segment_granularity,
                "queryGranularity": query_granularity,
                "rollup": True,
                "intervals": [intervals] if isinstance(intervals, str) else list(intervals or []),
            },
        }
        task = _task(schema, hive.location(table), num_shards, target_partition_size, max_concurrent_subtasks)
        log.info("task: %s", json.dumps(task))
        route = submit if options.get("cluster") and not options.get("deep_storage") else run
        report = route(task, stop=stop, **options)
        if (read := _rows_read(report)) not in (None, staged_rows):
            raise Error(f"Hive staged {staged_rows} rows, but the task {report['taskId']} read {read}")
        return report | {"stagedRows": staged_rows}
