"""MinIO, Azurite and the GCS emulator, installed on first use.

The fixtures `s3`, `azure` and `gcs` each give a Store with an empty bucket; `store` gives all three in turn.
"""

import base64
import contextlib
import os
import socket
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass

import pytest

from tests.support.prerequisites import free_ports
from tools.toolchain import conda_prefix, install_once

ACCOUNT = "ovate"
SECRET = "secret-of-the-test-stores"
AZURE_KEY = base64.b64encode(SECRET.encode()).decode()
AZURITE = "azurite@3.35.0"
# As shipped, it serves one request at a time.
GCS_EMULATOR = """
import http.server, sys
http.server.HTTPServer = http.server.ThreadingHTTPServer
from gcp_storage_emulator.server import create_server
create_server("127.0.0.1", int(sys.argv[1]), in_memory=True).run()
"""


@dataclass
class Store:
    """A bucket or container. `env` lets ovate reach it; `files` is pyarrow's independent client."""

    scheme: str
    endpoint: str
    env: dict
    files: object
    bucket: str = ""

    @property
    def uri(self):
        return f"{self.scheme}://{self.bucket}"

    def put(self, key, content):
        with self.files.open_output_stream(f"{self.bucket}/{key}", compression=None) as out:
            out.write(content.encode() if isinstance(content, str) else content)
        return f"{self.uri}/{key}"

    def get(self, key):
        with self.files.open_input_stream(f"{self.bucket}/{key}", compression=None) as source:
            return source.read()

    def keys(self):
        from pyarrow import fs

        found = self.files.get_file_info(fs.FileSelector(self.bucket, recursive=True))
        return sorted(file.path.removeprefix(f"{self.bucket}/") for file in found if file.is_file)

    def with_new_bucket(self):
        bucket = f"b{uuid.uuid4().hex[:12]}"
        self.files.create_dir(bucket)
        return Store(self.scheme, self.endpoint, self.env, self.files, bucket)


@contextlib.contextmanager
def serving(command, port, folder, env=None):
    """Runs a server until the block ends, and enters once its port is open."""
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | (env or {}), stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 180
        while True:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        yield f"127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def azurite_command():
    node = conda_prefix("node", ["nodejs=20"]) / "bin"

    def install(folder):
        npm = [node / "npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", AZURITE]
        subprocess.run(npm, env=os.environ | {"PATH": f"{node}:{os.environ['PATH']}"}, check=True, stdout=sys.stderr)

    return [node / "node", install_once("azurite", [AZURITE], install) / "node_modules/.bin/azurite-blob"]


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    from pyarrow import fs

    program = conda_prefix("minio", ["minio-server=2025.01.20"]) / "bin/minio"
    port = free_ports()
    command = [program, "server", "data", "--address", f"127.0.0.1:{port}", "--certs-dir", "certs", "--quiet"]
    env = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_ROOT_USER": ACCOUNT, "MINIO_ROOT_PASSWORD": SECRET}
    with serving(command, port, tmp_path_factory.mktemp("minio"), env) as address:
        endpoint = f"http://{address}"
        files = fs.S3FileSystem(
            access_key=ACCOUNT,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=endpoint,
            allow_bucket_creation=True,
            retry_strategy=fs.AwsDefaultS3RetryStrategy(max_attempts=12),
        )
        env = {"OVATE_S3_ENDPOINT": endpoint, "AWS_ACCESS_KEY_ID": ACCOUNT, "AWS_SECRET_ACCESS_KEY": SECRET}
        yield Store("s3", endpoint, env, files)


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    from pyarrow import fs

    options = ["--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry", "--silent"]
    command = [*azurite_command(), *options, "--blobHost", "127.0.0.1", "--blobPort", str(port := free_ports())]
    accounts = {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{AZURE_KEY}"}
    with serving(command, port, tmp_path_factory.mktemp("azurite"), accounts) as address:
        files = fs.AzureFileSystem(
            ACCOUNT,
            account_key=AZURE_KEY,
            blob_storage_authority=address,
            dfs_storage_authority=address,
            blob_storage_scheme="http",
            dfs_storage_scheme="http",
        )
        endpoint = f"http://{address}"
        env = {"OVATE_AZURE_ENDPOINT": endpoint, "AZURE_STORAGE_ACCOUNT": ACCOUNT, "AZURE_STORAGE_KEY": AZURE_KEY}
        yield Store("azure", endpoint, env, files)


@pytest.fixture(scope="session")
def gcs_emulator(tmp_path_factory):
    from pyarrow import fs

    port = free_ports()
    with serving([sys.executable, "-c", GCS_EMULATOR, str(port)], port, tmp_path_factory.mktemp("gcs")) as address:
        files = fs.GcsFileSystem(anonymous=True, endpoint_override=address, scheme="http", project_id="test")
        yield Store("gs", f"http://{address}", {"OVATE_GCS_ENDPOINT": f"http://{address}"}, files)


@pytest.fixture
def s3(minio):
    return minio.with_new_bucket()


@pytest.fixture
def azure(azurite):
    return azurite.with_new_bucket()


@pytest.fixture
def gcs(gcs_emulator):
    return gcs_emulator.with_new_bucket()


@pytest.fixture(params=["s3", "azure", "gcs"])
def store(request):
    return request.getfixturevalue(request.param)
