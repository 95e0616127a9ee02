"""Reading rows out, as Arrow."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from ovate import _native
from ovate.errors import BadRequest
from ovate.options import Options, encode

Way = Literal["deep-storage", "historicals", "broker"]


@dataclass(frozen=True)
class Split:
    """A share of a read that any process can do with no other state. `json` is all of it, and holds no credentials."""

    json: str

    def __arrow_c_schema__(self) -> object:
        return _native.open_schema(self.json)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return read_splits([self]).__arrow_c_stream__()


@dataclass(frozen=True)
class Rows:
    """Rows that pyarrow, pandas, Polars and DuckDB take directly. Each use streams the same segments anew."""

    splits: list[Split] = field(repr=False)
    way: Way | None
    _schema: Split = field(repr=False)
    _options: Options = field(repr=False)

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        splits = [split.json for split in self.splits]
        return _native.open_stream(encode(self._options, schema=self._schema.json, splits=splits))


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def read(
    datasource: str | None = None,
    *,
    query: Mapping[str, Any] | None = None,
    intervals: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    filter: Mapping[str, Any] | None = None,
    via: Way | None = None,
    split_rows: int | None = None,
    **options: Unpack[Options],
) -> Rows:
    """The rows of a datasource or of a native query, narrowed by ISO 8601 intervals, columns and a Druid filter.

    This pins the segments that are visible now, and reads no rows yet. `via` forces where they are read from.
    """
    if datasource is None and query is None:
        raise BadRequest("name a datasource or give a query")
    if split_rows is not None and split_rows < 1:
        raise BadRequest("split_rows must be at least 1")
    arguments = encode(
        options,
        datasource=datasource,
        query=query,
        intervals=_listed(intervals),
        columns=_listed(columns),
        filter=filter,
        way=via,
        split_rows=split_rows,
    )
    plan = json.loads(_native.plan_read(arguments))
    return Rows([Split(split) for split in plan["splits"]], plan["way"], Split(plan["schema"]), options)


def splits(datasource: str | None = None, **arguments: Any) -> list[Split]:
    """The splits of `read` with the same arguments. Between them they hold every row once."""
    return read(datasource, **arguments).splits


def read_splits(splits: Sequence[Split], **options: Unpack[Options]) -> Rows:
    """The rows of some splits of one read, such as those that were sent to this process."""
    if not splits:
        raise BadRequest("read_splits needs at least one split")
    return Rows(list(splits), None, splits[0], options)
