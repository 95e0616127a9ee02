"""MinIO, Azurite and the GCS emulator, installed on first use.

The fixtures `s3`, `azure` and `gcs` each give a Store with an empty bucket; `store` gives all three in turn.
"""

import base64
import os
import subprocess
import sys

import pytest

from tests.support.object_store import ACCOUNT, SECRET, Store, running_minio, serving
from tests.support.prerequisites import free_ports
from tools.toolchain import conda_prefix, install_once

AZURE_KEY = base64.b64encode(SECRET.encode()).decode()
AZURITE = "azurite@3.35.0"
# As shipped, it serves one request at a time.
GCS_EMULATOR = """
import http.server, sys
http.server.HTTPServer = http.server.ThreadingHTTPServer
from gcp_storage_emulator.server import create_server
create_server("127.0.0.1", int(sys.argv[1]), in_memory=True).run()
"""


def azurite_command():
    node = conda_prefix("node", ["nodejs=20"]) / "bin"

    def install(folder):
        npm = [node / "npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", AZURITE]
        subprocess.run(npm, env=os.environ | {"PATH": f"{node}:{os.environ['PATH']}"}, check=True, stdout=sys.stderr)

    return [node / "node", install_once("azurite", [AZURITE], install) / "node_modules/.bin/azurite-blob"]


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio"), free_ports()) as store:
        yield store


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
