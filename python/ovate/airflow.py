"""Airflow operators. They find the connections; `ovate.run` and `ovate.hive.transfer` do the work."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any

from airflow.providers.common.compat.sdk import AirflowException, AirflowNotFoundException, BaseHook, BaseOperator

import ovate
from ovate import hive
from ovate.config import StoreConfig
from ovate.loading import Report


class _OvateOperator(BaseOperator):
    def __init__(
        self,
        *,
        druid_ingest_conn_id: str | None = "druid_ingest_default",
        deep_storage: str | StoreConfig | None = None,
        broker: str | None = None,
        memory: int | str = "1G",
        home: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.druid_ingest_conn_id = druid_ingest_conn_id
        self.deep_storage = deep_storage
        self.broker = broker
        self.memory = memory
        self.home = home
        self._stop: Event | None = None

    def _options(self) -> dict[str, Any]:
        """Made when the task runs, because Airflow copies operators and an Event cannot be copied."""
        self._stop = Event()
        airflow_home = Path(os.environ.get("AIRFLOW_HOME", "~/airflow")).expanduser()
        home = self.home or os.environ.get("OVATE_HOME") or airflow_home / "ovate-data"
        options = {"stop": self._stop, "home": home, "deep_storage": self.deep_storage, "memory": self.memory}
        if self.druid_ingest_conn_id is None:
            return options
        druid = BaseHook.get_connection(self.druid_ingest_conn_id)
        scheme = next((name for name in (druid.schema, druid.conn_type) if name in ("http", "https")), "http")
        # The stock hook's endpoint is the whole path, so what stands before Druid's own part is a proxy's.
        prefix = ("/" + druid.extra_dejson.get("endpoint", "").lstrip("/")).partition("/druid/indexer/")[0].rstrip("/")
        address = f"{scheme}://{druid.host}{f':{druid.port}' if druid.port else ''}{prefix}"
        credentials = (
            ovate.UserPasswordCredentials(druid.login, druid.password) if druid.login and druid.password else None
        )
        return options | {"cluster": address, "broker": self.broker, "credentials": credentials}

    def on_kill(self) -> None:
        if self._stop is not None:
            self._stop.set()


class OvateIndexOperator(_OvateOperator):
    """Builds a spec's segments on the worker, publishes them to the cluster, and returns the report to XCom.

    `spec` is a dictionary, JSON, or a templated .json file. With `druid_ingest_conn_id=None` it loads into `home`.
    """

    template_fields: Sequence[str] = ("spec", "datasource", "druid_ingest_conn_id")
    template_ext: Sequence[str] = (".json",)
    template_fields_renderers = {"spec": "json"}  # noqa: RUF012

    def __init__(self, *, spec: Mapping[str, Any] | str, datasource: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spec = spec
        if not isinstance(spec, str):
            self.template_ext = ()  # Airflow would take every "*.json" in the dictionary for a template file.
        self.datasource = datasource

    def execute(self, context: Any) -> Report:
        return ovate.run(self.spec, datasource=self.datasource, **self._options())


class HiveToDruidOperator(_OvateOperator):
    """Takes the place of the Druid provider's operator of this name, and returns the task's report to XCom.

    It runs `sql` through `hiveserver2_conn_id`. The cluster then reads the staged files or, given `deep_storage`, the
    worker builds the segments within `memory` and publishes them.
    """

    template_fields: Sequence[str] = (
        "sql",
        "intervals",
        "hive_cli_conn_id",
        "druid_ingest_conn_id",
        "metastore_conn_id",
        "hiveserver2_conn_id",
    )
    template_ext: Sequence[str] = (".sql",)
    template_fields_renderers = {"sql": "hql"}  # noqa: RUF012

    def __init__(
        self,
        *,
        sql: str,
        druid_datasource: str,
        ts_dim: str,
        metric_spec: list[Any] | None = None,
        hive_cli_conn_id: str = "hive_cli_default",
        druid_ingest_conn_id: str = "druid_ingest_default",
        metastore_conn_id: str = "metastore_default",
        hadoop_dependency_coordinates: list[str] | None = None,
        intervals: list[Any] | None = None,
        num_shards: float = -1,
        target_partition_size: int = -1,
        query_granularity: str = "NONE",
        segment_granularity: str = "DAY",
        hive_tblproperties: dict[Any, Any] | None = None,
        job_properties: dict[Any, Any] | None = None,
        hiveserver2_conn_id: str = "hiveserver2_default",
        staging_database: str = "druid",
        max_concurrent_subtasks: int = 2,
        **kwargs: Any,
    ) -> None:
        super().__init__(druid_ingest_conn_id=druid_ingest_conn_id, **kwargs)
        self.sql = sql
        self.druid_datasource = druid_datasource
        self.ts_dim = ts_dim
        self.metric_spec = metric_spec or [{"name": "count", "type": "count"}]
        self.hive_cli_conn_id = hive_cli_conn_id
        self.metastore_conn_id = metastore_conn_id
        self.hadoop_dependency_coordinates = hadoop_dependency_coordinates
        self.intervals = intervals or ["{{ ds }}/{{ macros.ds_add(ds, 1) }}"]
        self.num_shards = num_shards
        self.target_partition_size = target_partition_size
        self.query_granularity = query_granularity
        self.segment_granularity = segment_granularity
        self.hive_tblproperties = hive_tblproperties or {}
        self.job_properties = job_properties
        self.hiveserver2_conn_id = hiveserver2_conn_id
        self.staging_database = staging_database
        self.max_concurrent_subtasks = max_concurrent_subtasks

    def _connect(self) -> Any:
        from airflow.providers.apache.hive.hooks.hive import HiveServer2Hook

        self.log.info(
            "The query runs through the HiveServer2 connection %s, which also gives the table's location, so "
            "hive_cli_conn_id (%s) and metastore_conn_id (%s) are not used.",
            self.hiveserver2_conn_id,
            self.hive_cli_conn_id,
            self.metastore_conn_id,
        )
        try:
            return HiveServer2Hook(hiveserver2_conn_id=self.hiveserver2_conn_id).get_conn()
        except AirflowNotFoundException as missing:
            raise AirflowException(
                f"This operator reaches Hive through HiveServer2, not the hive program. Add a connection of type "
                f"hiveserver2 named {self.hiveserver2_conn_id!r}, or pass hiveserver2_conn_id."
            ) from missing

    def execute(self, context: Any) -> Report:
        for name in ("hadoop_dependency_coordinates", "job_properties"):
            if getattr(self, name):
                self.log.warning("%s has no effect: it set up Druid's Hadoop job, and no such job runs.", name)
        options = self._options()
        with contextlib.closing(self._connect()) as connection:
            return hive.transfer(
                connection,
                self.sql,
                self.druid_datasource,
                self.ts_dim,
                metric_spec=self.metric_spec,
                intervals=self.intervals,
                num_shards=int(self.num_shards),
                target_partition_size=self.target_partition_size,
                query_granularity=self.query_granularity,
                segment_granularity=self.segment_granularity,
                tblproperties=self.hive_tblproperties,
                staging_database=self.staging_database,
                max_concurrent_subtasks=self.max_concurrent_subtasks,
                **options,
            )
