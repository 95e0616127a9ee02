"""What the tests of publishing load into a real Druid, and how they look at the result."""

import json

from tests.support import real_druid
from tests.support.druid_api import wait_for
from tests.support.program import index_spec

SCHEMA = {"dimensionsSpec": {"dimensions": ["page", {"type": "long", "name": "n"}]}}


def rows(label, days=(1,), count=3):
    return [{"t": f"2024-01-{day:02}T{n % 24:02}", "page": f"{label}{n}", "n": n} for day in days for n in range(count)]


def spec(datasource, data, *, append=False, granularity="day", drop=None, partitions=None, **task):
    """`drop` is an interval to empty. The other keywords, such as `id` and `context`, go into the task itself."""
    chunks = {"segmentGranularity": granularity, "rollup": False, "intervals": [drop] if drop else None}
    io = {"appendToExisting": append, "dropExisting": bool(drop)}
    tuning = {"partitionsSpec": partitions, "forceGuaranteedRollup": True} if partitions else {}
    return index_spec(datasource, data, io=io, tuning=tuning, granularitySpec=chunks, **SCHEMA) | task


def scan(druid, datasource, **query):
    batches = druid.query({"queryType": "scan", "dataSource": datasource} | query)
    return sorted(
        (row for batch in batches for row in batch["events"]), key=lambda row: json.dumps(row, sort_keys=True)
    )


def pages(data):
    return sorted(row["page"] for row in data)


def used_segments(druid, datasource):
    url = f"{druid.overlord}/druid/coordinator/v1/metadata/datasources/{datasource}/segments?full"
    return sorted(real_druid.http(url, ["1000/9000"]), key=lambda segment: segment["identifier"])


def stored_segments(druid, datasource):
    """How many segments have files in the cluster's local deep storage."""
    return len(list((druid.deep_storage / datasource).glob("*/*/*")))


def await_pages(druid, datasource, data):
    wait_for(f"the pages {pages(data)}", lambda: pages(scan(druid, datasource)) == pages(data))
