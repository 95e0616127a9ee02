"""An object store on loopback, for tests and benchmarks."""

import contextlib
import os
import socket
import subprocess
import time
import uuid
from dataclasses import dataclass

from tools.toolchain import conda_prefix

ACCOUNT = "ovate"
SECRET = "secret-of-the-test-stores"
DRUID_S3_EXTENSION = "druid-s3-extensions:29.0.0"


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


@contextlib.contextmanager
def running_minio(folder, port):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    from pyarrow import fs

    program = conda_prefix("minio", ["minio-server=2025.01.20"]) / "bin/minio"
    command = [program, "server", "data", "--address", f"127.0.0.1:{port}", "--certs-dir", "certs", "--quiet"]
    env = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_ROOT_USER": ACCOUNT, "MINIO_ROOT_PASSWORD": SECRET}
    with serving(command, port, folder, env) as address:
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


def druid_options(bucket):
    """For `real_druid.py start`, to make the bucket its deep storage."""
    properties = {
        "storage.type": "s3",
        "storage.bucket": bucket.bucket,
        "storage.baseKey": "druid/segments",
        "storage.disableAcl": "true",
        "s3.accessKey": ACCOUNT,
        "s3.secretKey": SECRET,
        "s3.protocol": "http",
        "s3.enablePathStyleAccess": "true",
        "s3.endpoint.url": bucket.endpoint,
        "s3.endpoint.signingRegion": "us-east-1",
    }
    return [f"--set={name}={value}" for name, value in properties.items()]
