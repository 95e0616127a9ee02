"""The direct route, against a real Druid with S3 deep storage and a Middle Manager."""

import pytest

from tests.support.cluster_checks import await_pages, pages, rows, scan, spec, used_segments
from tests.support.fixtures_druid import running_druid
from tests.support.object_store import DRUID_S3_EXTENSION, druid_options


@pytest.fixture(scope="module")
def bucket(minio):
    return minio.with_new_bucket()


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory):
    # Each task is a JVM. With one slot, ovate's lock holders also publish while they are still pending.
    options = ["--middle-manager", "--slots=1", *druid_options(bucket)]
    with running_druid(tmp_path_factory.mktemp("druid_s3"), [DRUID_S3_EXTENSION], options) as druid:
        yield druid


def test_ovate_and_druid_build_on_each_others_segments(ovate, cluster, bucket):
    def publish(task, *options):
        ovate.run(task, "--cluster", cluster.overlord, *options, env=bucket.env)

    hashed = {"type": "hashed", "numShards": 2, "partitionDimensions": ["page"]}
    ranges = {"type": "range", "targetRowsPerSegment": 10, "partitionDimensions": ["page"]}
    old = rows("a", (1, 2, 3), count=20)
    cluster.run(spec("theirs", old))
    await_pages(cluster, "theirs", old)
    publish(spec("ours", old, partitions=hashed))
    assert scan(cluster, "ours") == scan(cluster, "theirs")
    assert {segment["loadSpec"]["type"] for segment in used_segments(cluster, "ours")} == {"s3_zip"}

    publish(spec("theirs", rows("b", count=20), partitions=ranges, drop="2024-01-01/2024-01-03"), "--no-wait")
    publish(spec("theirs", rows("c", (1, 2, 3)), append=True), "--no-wait")
    expected = rows("b", count=20) + rows("a", (3,), count=20) + rows("c", (1, 2, 3))
    await_pages(cluster, "theirs", expected)

    publish({"type": "compact", "dataSource": "theirs", "interval": "2024-01-03/2024-01-04"})
    assert pages(scan(cluster, "theirs")) == pages(expected)
    keys = bucket.keys()
    assert [key for key in keys if not key.startswith("druid/segments/") or not key.endswith("/index.zip")] == []
