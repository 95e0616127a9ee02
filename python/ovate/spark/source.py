"""The data source `ovate`, which reads a datasource's splits and writes each partition as it is."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import pyarrow
from pyspark.sql import SparkSession
from pyspark.sql.datasource import (
    DataSource,
    DataSourceArrowWriter,
    DataSourceReader,
    InputPartition,
    WriterCommitMessage,
)
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

import ovate
from ovate import _native
from ovate.errors import BadRequest
from ovate.loading import report_of, spec_text
from ovate.options import Options, encode
from ovate.spark.pushdown import narrowed
from ovate.spark.shares import Order, spec_for

COMMON_OPTIONS = ("home", "cluster", "broker", "deep_storage", "threads", "memory", "temp_dir")


class Reader(DataSourceReader):
    def __init__(self, schema: StructType, request: dict[str, Any], options: Options) -> None:
        self.schema, self.request, self.options = schema, request, options

    def partitions(self) -> list[InputPartition]:
        request = self.request if self.request["query"] else self.request | {"columns": self.schema.names}
        return [InputPartition(split) for split in ovate.splits(**request, **self.options)] or [InputPartition(None)]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        if partition.value is None:
            return
        wanted = to_arrow_schema(self.schema, timezone="UTC")
        one_thread: Options = {"threads": 1}
        for batch in pyarrow.RecordBatchReader.from_stream(
            ovate.read_splits([partition.value], **one_thread | self.options)
        ):
            present = set(batch.schema.names)
            columns = [
                batch[field.name].cast(field.type) if field.name in present else pyarrow.nulls(len(batch), field.type)
                for field in wanted
            ]
            yield pyarrow.record_batch(columns, schema=wanted)


class FilterPushingReader(Reader):
    """Not the default: Spark keeps the splits that it last got with filters, and also uses them for other queries on
    the same loaded DataFrame, which then miss rows."""

    def pushFilters(self, filters: list[Any]) -> Iterable[Any]:
        if not self.request["query"]:
            self.request = narrowed(self.request, filters, self.schema)
        return filters


@dataclass
class Built(WriterCommitMessage):
    outcome: str


class Writer(DataSourceArrowWriter):
    """Spark plans, writes and commits in different processes, so the upload is named before the task exists."""

    def __init__(self, options: Options, **task: Any) -> None:
        self.task = task | {"own_input": True}
        self.order = Order(json.loads(_native.order_early(encode(options, **self.task), None)), options)
        if not self.order.fields["dynamic"]:
            raise BadRequest("hashed and range partitions need a shuffle: use ovate.spark.write")

    def write(self, iterator: Iterator[pyarrow.RecordBatch]) -> Built:
        share = self.order.share(iter(iterator))
        share.build_input()
        return Built(share.outcome())

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:
        outcomes = json.dumps({"outcomes": [json.loads(cast(Built, message).outcome) for message in messages]})
        arguments = encode(self.order.options, upload=self.order.fields["plan"]["upload"], **self.task)
        report_of(_native.run_distributed(lambda _: outcomes, arguments))

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:
        # With every message here, it is the commit that failed. It has cleaned up, unless its outcome is unknown.
        if any(message is None for message in messages):
            _native.discard_builds(encode(self.order.options, order=self.order.fields), None)


class OvateDataSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "ovate"

    def _common(self) -> Options:
        return cast(Options, {name: self.options[name] for name in COMMON_OPTIONS if name in self.options})

    def _datasource(self) -> str | None:
        name: str | None = self.options.get("datasource") or self.options.get("path")
        return name

    def _request(self) -> dict[str, Any]:
        get = self.options.get
        listed = {
            name: [item.strip() for item in get(name, "").split(",") if item.strip()]
            for name in ("columns", "intervals")
        }
        documents = {name: json.loads(get(name, "null")) for name in ("query", "filter")}
        split_rows = int(get("split_rows", "0")) or None
        return listed | documents | {"datasource": self._datasource(), "via": get("via"), "split_rows": split_rows}

    def schema(self) -> StructType:
        return from_arrow_schema(pyarrow.schema(ovate.read(**self._request(), **self._common())))

    def reader(self, schema: StructType) -> Reader:
        pushes = self.options.get("push_filters", "false").lower() == "true"
        return (FilterPushingReader if pushes else Reader)(schema, self._request(), self._common())

    def writer(self, schema: StructType, overwrite: bool) -> Writer:
        if "spec" in self.options:
            task = json.loads(spec_text(self.options["spec"]))
            task["spec"].setdefault("ioConfig", {})["appendToExisting"] = not overwrite
            return Writer(self._common(), spec=json.dumps(task), datasource=self._datasource())
        only_touched_chunks = self.options.get("partitionOverwriteMode", "static").lower() == "dynamic"
        load = {
            name: self.options.get(name)
            for name in ("time_column", "time_format", "no_time_column", "segment_granularity")
        }
        spec = spec_for(
            schema,
            self._datasource(),
            self._common(),
            replace=overwrite,
            replace_all=overwrite and not only_touched_chunks,
            **load,
        )
        return Writer(self._common(), spec=spec)


def register(spark: SparkSession) -> None:
    """Makes the format `ovate` known, and lets Spark push filters down to Python data sources."""
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(OvateDataSource)
