"""Segments in an object store, and what becomes of a task when the store fails."""

import contextlib
import itertools
import select
import socket
import socketserver
import threading
import time
import zipfile
from io import BytesIO
from urllib.parse import urlsplit

import pytest

from tests.support.program import compact_spec, kill_spec
from tests.support.tagged_rows import APPEND, tagged_spec, tags

LOAD_SPECS = {
    "s3": lambda bucket, key: {"type": "s3_zip", "bucket": bucket, "key": key, "S3Schema": "s3n"},
    "gs": lambda bucket, key: {"type": "google", "bucket": bucket, "path": key},
    "azure": lambda bucket, key: {"type": "azure", "containerName": bucket, "blobPath": key},
}
SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>"
UNAVAILABLE = b"HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (
    len(SLOW_DOWN),
    SLOW_DOWN,
)


def use(store, monkeypatch):
    for name, value in (store.env | {"OVATE_DEEP_STORAGE": f"{store.uri}/deep/"}).items():
        monkeypatch.setenv(name, value)


def keys_in_catalog(ovate):
    specs = [segment["loadSpec"] for segment in ovate.json("ls", "d", "--all")]
    return sorted(spec.get("key") or spec.get("path") or spec["blobPath"] for spec in specs)


@contextlib.contextmanager
def faulty_proxy(store, fault):
    """Gives the variables that put it before the store. `fault(n)` may give a reply to the nth write."""
    target = urlsplit(store.endpoint)
    writes = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError), socket.create_connection((target.hostname, target.port)) as upstream:
                peers = {self.request: upstream, upstream: self.request}
                while data := (sender := select.select(list(peers), [], [])[0][0]).recv(1 << 20):
                    if data.startswith((b"PUT /", b"POST /")):
                        writes.append(data)
                        if (reply := fault(len(writes))) is not None:
                            return self.refuse(reply)
                    peers[sender].sendall(data)

        def refuse(self, reply):
            self.request.sendall(reply)
            self.request.shutdown(socket.SHUT_WR)
            while self.request.recv(1 << 20):
                pass

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield {"OVATE_S3_ENDPOINT": f"http://127.0.0.1:{server.server_address[1]}"}
        finally:
            server.shutdown()


def test_segments_live_in_a_store_as_druid_keeps_them(ovate, store, monkeypatch):
    use(store, monkeypatch)
    ovate.run(tagged_spec("a", [1]))
    (key,) = store.keys()
    (segment,) = ovate.json("ls", "d")
    assert segment["loadSpec"] == LOAD_SPECS[store.scheme](store.bucket, key)
    assert key.startswith("deep/d/20240101T000000" if store.scheme == "azure" else "deep/d/2024-01-01T00:00:00")
    with zipfile.ZipFile(BytesIO(store.get(key))) as archive:
        assert archive.testzip() is None
        assert sum(entry.file_size for entry in archive.infolist()) == segment["size"]

    ovate.run(tagged_spec("b", [1], io=APPEND))
    ovate.run(compact_spec("d"))
    assert ovate.json("verify")["segments"] == 3
    ovate.run(kill_spec("d"))
    assert tags(ovate) == ["a", "b"]
    assert store.keys() == keys_in_catalog(ovate)
    assert len(store.keys()) == 1


@pytest.mark.parametrize("reply", [UNAVAILABLE, b""], ids=["503", "hang-up"])
def test_a_store_that_fails_now_and_then_is_tried_again(ovate, s3, monkeypatch, reply):
    use(s3, monkeypatch)
    with faulty_proxy(s3, lambda n: reply if n in (1, 2, 4) else None) as env:
        ovate.run(tagged_spec("a", [1, 2, 3]), env=env)
    assert ovate.json("verify")["segments"] == 3
    assert s3.keys() == keys_in_catalog(ovate)


def test_a_store_that_stays_down_is_named_and_the_old_data_stays(ovate, s3, monkeypatch, long_run):
    use(s3, monkeypatch)
    ovate.run(tagged_spec("old", [1, 2, 3]))
    for reply, first in itertools.product([UNAVAILABLE, b""], [1, 2, 3]) if long_run else [(UNAVAILABLE, 2)]:
        with faulty_proxy(s3, lambda n, reply=reply, first=first: reply if n >= first else None) as env:
            message = ovate.run(tagged_spec("new", [1, 2, 3]), env=env, status=1).stderr
        assert "503" in message or not reply
        assert f"{s3.uri}/deep/d/2024-01-0" in message
        assert tags(ovate) == ["old"]
        assert s3.keys() == keys_in_catalog(ovate)


def test_the_uploads_of_a_killed_task_are_cleared_by_the_next(ovate, s3, monkeypatch):
    use(s3, monkeypatch)
    spec = ovate.write_json("killed.json", tagged_spec("killed", [1, 2, 3]))
    with faulty_proxy(s3, lambda n: UNAVAILABLE if n > 1 else None) as env, ovate.start("run", spec, env=env) as task:
        while not s3.keys():
            assert task.poll() is None
            time.sleep(0.01)
        task.kill()
    assert "left behind" in ovate.run(tagged_spec("next", [1])).stderr
    assert s3.keys() == keys_in_catalog(ovate)


def test_push_timeout_ends_a_task_whose_store_does_not_take_its_segments(ovate, s3, monkeypatch):
    use(s3, monkeypatch)
    with faulty_proxy(s3, lambda _: UNAVAILABLE) as env:
        assert "pushTimeout" in ovate.run(tagged_spec("a", [1], tuning={"pushTimeout": 50}), env=env, status=1).stderr
