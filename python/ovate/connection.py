"""Writing tables to a real Druid."""

import json
from dataclasses import dataclass
from threading import Event
from typing import Any, Literal, Unpack

from ovate import _native
from ovate.config import StoreConfig, UserPasswordCredentials, check_types, check_url
from ovate.errors import BadRequest
from ovate.loading import ArrowTable, report_of, stream_of
from ovate.options import Options, encode

_GRANULARITIES = ("ALL", "HOUR", "DAY", "MONTH", "YEAR")
_LIMITS = ("max_concurrent_subtasks", "max_rows_per_segment", "max_rows_in_memory")
_MAX_JAVA_INT = 2**31 - 1


@dataclass(frozen=True)
class WriteResult:
    """`report` is Druid's task report after a staged write, and ovate's after a direct one."""

    task_id: str
    rows: int
    report: dict[str, Any]


@dataclass(frozen=True)
class DruidConn:
    """A Druid cluster to write tables to, with the parameters of Tabsdata's class of this name.

    `staging` may be None if every write names `deep_storage`. With no `time_column`, every row gets the time
    2000-01-01T00:00:00.000Z.
    """

    overlord_url: str
    staging: StoreConfig | None
    time_column: str | None = None
    segment_granularity: str = "ALL"
    max_concurrent_subtasks: int = 1
    max_rows_per_segment: int = 5_000_000
    max_rows_in_memory: int = 1_000_000
    http_timeout_sec: int = 300
    credentials: UserPasswordCredentials | None = None

    def __post_init__(self) -> None:
        check_types(self)
        check_url("overlord_url", self.overlord_url)
        if self.time_column == "":
            raise BadRequest("time_column must be a column's name or None")
        if self.segment_granularity not in _GRANULARITIES:
            raise BadRequest(f"segment_granularity must be one of {', '.join(_GRANULARITIES)}")
        for name in (*_LIMITS, "http_timeout_sec"):
            if not 1 <= getattr(self, name) <= _MAX_JAVA_INT:
                raise BadRequest(f"{name} must be from 1 to {_MAX_JAVA_INT}")

    def write(
        self,
        table: ArrowTable,
        datasource: str,
        if_table_exists: Literal["append", "replace"] = "append",
        *,
        stop: Event | None = None,
        **options: Unpack[Options],
    ) -> WriteResult:
        """Loads a table, and returns once the Broker serves its rows. "replace" hides all of the stored rows.

        Druid ingests the table from the staging area. Given `deep_storage`, ovate builds the segments itself and
        publishes them there.
        """
        if if_table_exists not in ("append", "replace"):
            raise BadRequest(f"if_table_exists must be 'append' or 'replace', not {if_table_exists!r}")
        is_direct = options.get("deep_storage") is not None
        if not is_direct and self.staging is None:
            raise BadRequest("this connection has no staging area, so write() needs deep_storage")
        own: Options = {
            "cluster": self.overlord_url,
            "credentials": self.credentials,
            "http_timeout_sec": self.http_timeout_sec,
        }
        if repeated := own.keys() & options.keys():
            raise TypeError(f"write() takes {min(repeated)!r} from its connection")
        arguments = encode(
            options | own,
            datasource=datasource,
            staging=self.staging and self.staging._settings(),
            replace=if_table_exists == "replace",
            **{name: getattr(self, name) for name in ("time_column", "segment_granularity", *_LIMITS)},
        )
        if not is_direct:
            return WriteResult(**json.loads(_native.write_staged(stream_of(table), arguments, stop)))
        report = report_of(_native.write_direct(stream_of(table), arguments, stop))
        return WriteResult(report["taskId"], report["rows"]["stored"], report)
