"""`ovate serve` for the tests."""

import contextlib
import json
import os
import subprocess
import uuid

import pytest

from tests.support.druid_api import PATIENCE, DruidApi


class OvateServer(DruidApi):
    """A server on a free port, in the folder and on the home of an `Ovate`. It ends with its `with` block."""

    def __init__(self, ovate, *arguments, env=None):
        self.log_file = ovate.folder / f"server-{uuid.uuid4().hex[:8]}.log"
        command = [ovate.program, "serve", "--port", "0", "--json", *map(str, arguments)]
        with self.log_file.open("w") as log:
            options = {"cwd": ovate.folder, "stdout": subprocess.PIPE, "stderr": log, "env": os.environ | (env or {})}
            self.process = subprocess.Popen(command, **options)
        with self.process.stdout as output:
            greeting = output.readline()
        assert greeting, self.log_file.read_text()
        super().__init__(json.loads(greeting)["url"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait(PATIENCE)

    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]


@pytest.fixture
def serve(ovate):
    """Starts servers with the given arguments."""
    with contextlib.ExitStack() as servers:
        yield lambda *arguments, env=None: servers.enter_context(OvateServer(ovate, *arguments, env=env))


@pytest.fixture
def server(serve):
    return serve()
