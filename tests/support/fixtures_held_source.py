"""An HTTP input that answers only when a test lets it, so that a task can be caught running."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.druid_api import PATIENCE, wait_for
from tests.support.program import index_spec


class HeldSource(ThreadingHTTPServer):
    """Serves /DAY/NAME as one row of that day of January 2024."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HeldRequest)
        self.host = f"127.0.0.1:{self.server_port}"
        self.asked = set()
        self.released = threading.Event()

    def spec(self, name, day=1, **source):
        source = {"type": "http", "uris": [f"http://{self.host}/{day:02}/{name}"]} | source
        granularity = {"segmentGranularity": "day", "intervals": [f"2024-01-{day:02}/P1D"]}
        return index_spec("held", source, granularitySpec=granularity) | {"id": name}

    def wait_until_asked(self, *names):
        wait_for(f"requests for {names}", lambda: self.asked >= set(names))


class HeldRequest(BaseHTTPRequestHandler):
    def do_GET(self):
        day, name = self.path.split("?")[0].split("/")[1:]
        self.server.asked.add(name)
        self.server.released.wait(PATIENCE)
        body = f'{{"t": "2024-01-{day}", "name": "{name}"}}\n'.encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def held():
    with HeldSource() as source:
        threading.Thread(target=source.serve_forever, args=(0.01,), daemon=True).start()
        yield source
        source.released.set()
        source.shutdown()
