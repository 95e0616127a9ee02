"""What the executors are given, and how they start their share of a build."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pyarrow
from pyspark import TaskContext
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from ovate import _native
from ovate.errors import BadRequest
from ovate.options import Options, encode

# Several tasks share an executor's machine, outside the JVM's heap.
TASK_MEMORY = "1G"
ETERNITY = ("-146136543-09-08T08:23:32.096Z", "146140482-04-24T15:36:27.903Z")


@dataclass(frozen=True)
class Order:
    """A planned task, and the options that hold on the executors."""

    fields: dict[str, Any] = field(repr=False)
    options: Options = field(repr=False)

    def share(self, batches: Iterator[pyarrow.RecordBatch] | None = None, split: object = None) -> _native.Share:
        context = TaskContext.get()
        defaults: Options = {
            "memory": os.environ.get("OVATE_MEMORY") or TASK_MEMORY,
            "threads": context.cpus() if context else 1,
        }
        name = f"partition {context.partitionId() if context else 0} of the DataFrame"
        arguments = encode(defaults | self.options, order=self.fields, split=split, name=name)
        if batches is None:
            return _native.Share(arguments, None)
        first = next(batches, pyarrow.record_batch({}))
        reader = pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], batches))
        return _native.Share(arguments, reader.__arrow_c_stream__())


def spec_for(
    schema: StructType,
    datasource: str | None,
    options: Options,
    *,
    partitions_spec: Mapping[str, Any] | None = None,
    replace_all: bool = False,
    **load: Any,
) -> str:
    """The task that `ovate.load` would run for a table of this schema."""
    if not datasource:
        raise BadRequest("name a datasource or give a spec")
    empty = to_arrow_schema(schema, timezone="UTC").empty_table().__arrow_c_stream__()
    task = json.loads(_native.table_spec(empty, encode(options, datasource=datasource, **load), None))
    if replace_all:
        task["spec"]["dataSchema"]["granularitySpec"]["intervals"] = ["/".join(ETERNITY)]
        task["spec"]["ioConfig"]["dropExisting"] = True
    if partitions_spec is not None:
        guaranteed = partitions_spec.get("type") != "dynamic"
        task["spec"]["tuningConfig"] |= {"partitionsSpec": dict(partitions_spec), "forceGuaranteedRollup": guaranteed}
    return json.dumps(task)
