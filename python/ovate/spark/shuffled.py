"""Builds with a shuffle. Spark moves parcels of staged rows, which it never has to take apart or sort."""

import contextlib
import json
import re
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Literal, Unpack

import pyarrow
from pyspark import RDD, SparkContext, StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession

from ovate import _native
from ovate.loading import Report, Spec, report_of, row_limit, spec_text
from ovate.options import Options, encode
from ovate.spark.shares import Order, spec_for

Chunk = tuple[int, int]
# A chunk and a bucket in it. Under dynamic partitioning, the bucket is the partition of the input.
Place = tuple[Chunk, int]
# The start and end of the chunk, the input's partition, the rows and the bytes. No rows mark a sample.
Packed = tuple[int, int, int, int, bytes]
PACKED_SCHEMA = "start long, end long, source long, rows long, parcel binary"
OUTCOME = -1  # In place of the rows: the bytes are the partition's counts and bad rows.


def _pack(share: _native.Share) -> Iterator[Packed]:
    context = TaskContext.get()
    source = context.partitionId() if context else 0
    while parcel := share.pack(source):
        chunk, _, rows, data = parcel
        yield *chunk, source, rows, data
    yield 0, 0, source, OUTCOME, share.outcome().encode()


def _choose_layouts(packed: "RDD[Packed]", order: Order, rows: Counter[Chunk]) -> dict[Chunk, Any]:
    def choose(entry: tuple[Chunk, Iterable[bytes]]) -> tuple[Chunk, Any]:
        chunk, samples = entry
        share = order.share()
        for sample in filter(None, samples):
            share.receive(sample)
        return chunk, json.loads(share.choose_layout(*chunk, rows[chunk]))

    # Every parcel names its chunk, so that a chunk with no sample gets a layout too.
    samples = packed.flatMap(lambda p: [] if p[3] == OUTCOME else [((p[0], p[1]), b"" if p[3] else p[4])])
    return dict(samples.groupByKey(min(len(rows), packed.context.defaultParallelism)).map(choose).collect())


def _schedule(rows: Mapping[Place, float], rows_per_segment: int, slots: int, dynamic: bool) -> dict[Place, int]:
    """Gives each place a task. Small ones share a task, and those of one dynamic chunk then make one segment."""
    fair_share = min(sum(rows.values()) / slots, rows_per_segment)
    tasks: dict[Place, int] = {}
    task, load, previous = 0, 0.0, None
    for (chunk, bucket), count in sorted(rows.items()):
        is_full = load + count > rows_per_segment if dynamic and chunk == previous else load + count / 2 > fair_share
        if load and is_full:
            task, load = task + 1, 0
        tasks[chunk, bucket] = task
        load, previous = load + count, chunk
    return tasks


def _build(packed: "RDD[Packed]", order: Order) -> list[Any]:
    """The outcomes of reading and of building."""
    sizes: Counter[Place] = Counter()
    chunk_rows: Counter[Chunk] = Counter()
    outcomes = []
    for start, end, source, rows, data in packed.map(lambda p: (*p[:4], p[4] if p[3] == OUTCOME else b"")).collect():
        if rows == OUTCOME:
            outcomes.append(json.loads(data))
        elif rows:
            sizes[(start, end), source] += rows
            chunk_rows[start, end] += rows
    if not sizes:
        return outcomes

    dynamic = order.fields["dynamic"]
    layouts = {} if dynamic else _choose_layouts(packed, order, chunk_rows)
    buckets = {
        (c, b): chunk_rows[c] / layout["buckets"] for c, layout in layouts.items() for b in range(layout["buckets"])
    }
    tasks = _schedule(
        sizes if dynamic else buckets, order.fields["rowsPerSegment"], packed.context.defaultParallelism, dynamic
    )

    def route(parcels: Iterable[Packed]) -> Iterator[tuple[int, bytes]]:
        share = order.share()
        for start, end, source, rows, data in parcels:
            chunk = start, end
            if rows > 0 and (dynamic or layouts[chunk]["buckets"] == 1):
                yield tasks[chunk, source if dynamic else 0], data
            elif rows > 0:
                for _, bucket, _, part in share.route(data, json.dumps([layouts[chunk]])):
                    yield tasks[chunk, bucket], part

    def build(parcels: Iterable[tuple[int, bytes]]) -> list[Any]:
        share = order.share()
        for _, data in parcels:
            share.receive(data)
        share.build_received(json.dumps(list(layouts.values())))
        return [json.loads(share.outcome())]

    shuffled = packed.mapPartitions(route).partitionBy(max(tasks.values()) + 1, lambda task: task)
    return [*outcomes, *shuffled.mapPartitions(build).collect()]


@contextlib.contextmanager
def _until_tasks_end(context: SparkContext) -> Iterator[None]:
    """Outlasts the failed or speculative tasks of the jobs inside, which could otherwise write after the clean-up."""
    outer = context.getLocalProperty("spark.jobGroup.id")
    group = f"ovate-{uuid.uuid4().hex}"
    context.setLocalProperty("spark.jobGroup.id", group)
    try:
        yield
    finally:
        context.setLocalProperty("spark.jobGroup.id", outer)
        context.cancelJobGroup(group)
        tracker = context.statusTracker()
        jobs = filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(group)))
        stages = [stage for job in jobs for stage in job.stageIds]
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and any(
            info and info.numActiveTasks for info in map(tracker.getStageInfo, stages)
        ):
            time.sleep(0.1)


def _cause(failure: BaseException) -> str:
    """ovate's own message, out of the stack traces that Spark wraps it in."""
    found = re.search(r"^ovate\.errors\.\w+: (.*)", str(failure), re.MULTILINE)
    return found[1] if found else str(failure) or type(failure).__name__


def _run(context: SparkContext, pack: Callable[[Order], "RDD[Packed]"], options: Options, **arguments: Any) -> Report:
    """The task runs on another thread and waits there for its segments, so that Spark's jobs run on the caller's."""
    planned: Future[str] = Future()
    built: Future[str] = Future()

    def await_build(order: str) -> str:
        planned.set_result(order)
        return built.result()

    failure = None
    with ThreadPoolExecutor(1) as thread:
        task = thread.submit(_native.run_distributed, await_build, encode(options, **arguments))
        try:
            wait([task, planned], return_when=FIRST_COMPLETED)
            if planned.done():
                order = Order(json.loads(planned.result()), options)
                with _until_tasks_end(context), contextlib.ExitStack() as cleanup:
                    packed = pack(order).persist(StorageLevel.DISK_ONLY)
                    cleanup.callback(packed.unpersist)
                    outcomes = _build(packed, order)
                built.set_result(json.dumps({"outcomes": outcomes}))
        except BaseException as error:
            failure = error
            built.set_result(json.dumps({"error": _cause(error)}))
    if failure is not None and not isinstance(failure, Exception):
        raise failure
    return report_of(task.result())


def run(
    spark: SparkSession,
    spec: Spec,
    *,
    datasource: str | None = None,
    max_parse_exceptions: int | Literal["unlimited"] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Runs an index task as `ovate.run` does, with its files parsed and its segments built on the executors."""
    context = spark.sparkContext

    def pack(order: Order) -> "RDD[Packed]":
        splits = json.loads(
            _native.split_input(encode(options, order=order.fields, count=2 * context.defaultParallelism), None)
        )
        return context.parallelize(splits, len(splits)).flatMap(lambda split: _pack(order.share(split=split)))

    limit = row_limit(max_parse_exceptions)
    return _run(
        context, pack, options, spec=spec_text(spec), datasource=datasource, max_parse_exceptions=limit, own_input=False
    )


def write(
    df: DataFrame,
    datasource: str | None = None,
    *,
    spec: Spec | None = None,
    time_column: str | None = None,
    no_time_column: bool = False,
    segment_granularity: str | None = None,
    partitions_spec: Mapping[str, Any] | None = None,
    replace: bool = False,
    max_parse_exceptions: int | Literal["unlimited"] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Loads a DataFrame, shuffled by time chunk and partition, and returns the task's report.

    With `spec`, the DataFrame takes the place of its input source. Without, the other arguments mean what they do in
    `ovate.load`; `partitions_spec` is Druid's, and a hashed or range one needs `replace`.
    """
    if spec is None:
        load: dict[str, Any] = {
            "time_column": time_column,
            "no_time_column": no_time_column,
            "segment_granularity": segment_granularity,
            "replace": replace,
        }
        spec = spec_for(df.schema, datasource, options, partitions_spec=partitions_spec, **load)
    elif time_column or no_time_column or segment_granularity or partitions_spec or replace:
        raise TypeError("a spec already says what time_column, segment_granularity, partitions_spec and replace would")

    def pack(order: Order) -> "RDD[Packed]":
        def pack_batches(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            names = [column.split()[0] for column in PACKED_SCHEMA.split(",")]
            for packed in _pack(order.share(iter(batches))):
                yield pyarrow.record_batch([[value] for value in packed], names)

        return df.mapInArrow(pack_batches, PACKED_SCHEMA).rdd.map(lambda row: (*row[:4], bytes(row[4])))

    limit = row_limit(max_parse_exceptions)
    context = df.sparkSession.sparkContext
    return _run(
        context, pack, options, spec=spec_text(spec), datasource=datasource, max_parse_exceptions=limit, own_input=True
    )
