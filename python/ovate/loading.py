"""Running task specs, and loading tables and files."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any, Literal, Protocol, Unpack

from ovate import _native
from ovate.errors import BadRequest, TaskFailed
from ovate.options import Options, encode

Spec = Mapping[str, Any] | str | os.PathLike[str]
Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Report = dict[str, Any]


class ArrowTable(Protocol):
    """Anything with an Arrow stream: a table or reader of pyarrow, a pandas or Polars frame, a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def stream_of(table: ArrowTable) -> object:
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"expected a table with __arrow_c_stream__, such as pyarrow's, not {type(table).__name__}")
    return table.__arrow_c_stream__()


def report_of(answer: str) -> Report:
    outcome = json.loads(answer)
    report: Report = outcome["report"]
    if outcome["error"] is not None:
        raise TaskFailed(outcome["error"], report)
    return report


def spec_text(spec: Spec) -> str:
    if isinstance(spec, Mapping):
        return json.dumps(dict(spec), default=os.fspath)
    if isinstance(spec, str) and spec.lstrip().startswith("{"):
        return spec
    return Path(spec).read_text(encoding="utf-8-sig")


def row_limit(limit: int | Literal["unlimited"] | None) -> int | None:
    if limit == "unlimited":
        return 2**63 - 1
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise BadRequest(f"max_parse_exceptions: expected a whole number or 'unlimited', found {limit!r}")
    return limit


def run(
    spec: Spec,
    *,
    table: ArrowTable | None = None,
    datasource: str | None = None,
    max_parse_exceptions: int | Literal["unlimited"] | None = None,
    stop: Event | None = None,
    **options: Unpack[Options],
) -> Report:
    """Runs a Druid task, given as a dictionary, as JSON or as a file's path, and returns its report.

    `table` takes the place of the spec's input source, and `datasource` of its name. Setting `stop` cancels the task
    from another thread. A task that fails raises TaskFailed.
    """
    limit = row_limit(max_parse_exceptions)
    arguments = encode(options, spec=spec_text(spec), datasource=datasource, max_parse_exceptions=limit)
    if table is None:
        return report_of(_native.run(arguments, stop))
    return report_of(_native.load_table(stream_of(table), arguments, stop))


def submit(spec: Spec, *, stop: Event | None = None, **options: Unpack[Options]) -> Report:
    """Has the workers of `cluster` run a task, and returns Druid's report, with the task's id as "taskId".

    A task that fails raises Error with Druid's own cause. Setting `stop` shuts it down.
    """
    answer = json.loads(_native.submit(encode(options, spec=spec_text(spec)), stop))
    return {**(answer["report"] or {}), "taskId": answer["taskId"]}


def dry_run(spec: Spec, *, datasource: str | None = None, **options: Unpack[Options]) -> Report:
    """Tries a task on its first rows and stores nothing, as `ovate run --dry-run --json` does."""
    answer: Report = json.loads(_native.dry_run(encode(options, spec=spec_text(spec), datasource=datasource), None))
    return answer


def load(
    table: ArrowTable | Files,
    datasource: str,
    *,
    time_column: str | None = None,
    time_format: str | None = None,
    no_time_column: bool = False,
    segment_granularity: str | None = None,
    replace: bool = False,
    max_parse_exceptions: int | Literal["unlimited"] | None = None,
    stop: Event | None = None,
    **options: Unpack[Options],
) -> Report:
    """Loads a table, or files as `ovate load` does, with no spec, and returns the task's report.

    It appends; `replace` replaces the time chunks that the rows fall in. A table's time column is its only timestamp or
    date, unless one is named.
    """
    paths: Any = [table] if isinstance(table, str | os.PathLike) else table
    are_files = isinstance(paths, list | tuple) and all(isinstance(path, str | os.PathLike) for path in paths)
    arguments = encode(
        options,
        paths=paths if are_files else None,
        datasource=datasource,
        time_column=time_column,
        time_format=time_format,
        no_time_column=no_time_column,
        segment_granularity=segment_granularity,
        replace=replace,
        max_parse_exceptions=row_limit(max_parse_exceptions),
    )
    if are_files:
        return report_of(_native.load_files(arguments, stop))
    return report_of(_native.load_table(stream_of(paths), arguments, stop))
