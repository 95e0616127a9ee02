"""Sources and deep storage on MinIO, Azurite and the GCS emulator, and stores that misbehave."""

import base64
import io
import json
import random
import re
import signal
import subprocess
import threading
import zipfile
from urllib.parse import parse_qs, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.fixtures_stores import ACCOUNT, AZURE_KEY, SECRET
from tests.support.program import index_spec, kill_spec
from tests.support.web import reply, reply_with_range, self_signed_certificate, web_server

SOURCE_TYPES = {"s3": "s3", "azure": "azure", "gs": "google"}


def line(name):
    return json.dumps({"t": "2024-01-01", "name": name}) + "\n"


def names_from(ovate, source, env):
    """The names in the rows of a source."""
    ovate.run(index_spec("d", source), env=env)
    return sorted(row["name"] for row in ovate.rows("d"))


def failure_of(ovate, source, env, status=1):
    return ovate.run(index_spec("d", source), env=env, status=status).stderr


def test_uris_objects_prefixes_and_globs(ovate, store):
    for key in ("in/a 1+é&.json", "in/deep/b.json", "in/c.txt", "inner.json", "out.json"):
        store.put(key, line(key))
    for marker in ("in/_SUCCESS", "in/.b.json.crc", "in/_temporary/0/b.json"):
        store.put(marker, "no JSON")

    def names(**source):
        return names_from(ovate, {"type": SOURCE_TYPES[store.scheme]} | source, store.env)

    assert names(uris=[f"{store.uri}/in/a%201+%C3%A9&.json", f"{store.uri}/out.json"]) == ["in/a 1+é&.json", "out.json"]
    assert names(objects=[{"bucket": store.bucket, "path": "in/a 1+é&.json"}]) == ["in/a 1+é&.json"]
    assert names(prefixes=[f"{store.uri}/in/"]) == ["in/a 1+é&.json", "in/c.txt", "in/deep/b.json"]
    assert names(prefixes=[f"{store.uri}/in"], objectGlob="**{b,r}.json") == ["in/deep/b.json", "inner.json"]
    assert names(prefixes=[store.uri], objectGlob="*.json") == ["inner.json", "out.json"]


def test_a_missing_object_or_an_empty_prefix_fails(ovate, store):
    present, kind = store.put("a.json", line("a")), SOURCE_TYPES[store.scheme]
    assert f"{store.uri}/b.json" in failure_of(
        ovate, {"type": kind, "uris": [present, f"{store.uri}/b.json"]}, store.env
    )
    assert "matches no file" in failure_of(ovate, {"type": kind, "prefixes": [f"{store.uri}/b"]}, store.env)


def test_large_objects_go_up_in_parts_and_come_back_by_ranges(ovate, store):
    chance = random.Random(1)
    table = pa.table({"name": [base64.b64encode(chance.randbytes(1500)).decode() for _ in range(9000)]})
    pq.write_table(table, buffer := io.BytesIO(), row_group_size=4000)
    uri = store.put("in.parquet", buffer.getvalue())
    ovate("load", uri, "--datasource=d", "--no-time-column", f"--deep-storage={store.uri}/deep", env=store.env)
    ovate("export", "d", "--columns=name", "-o", f"{store.uri}/out.parquet", env=store.env)
    exported = store.get("out.parquet")
    assert len(exported) > 8 << 20
    assert sorted(pq.read_table(io.BytesIO(exported))["name"].to_pylist()) == sorted(table["name"].to_pylist())


def test_deep_storage_has_druids_layout_and_load_specs(ovate, serve, store):
    deep = f"--deep-storage={store.uri}/base"
    ovate.run(index_spec("d", [{"t": "2024-01-01", "name": "a"}]), deep, env=store.env)
    (key,) = store.keys()
    assert re.fullmatch(r"base/d/2024-?01-?01T[^/]*Z_2024-?01-?02T[^/]*Z/[^/]+/0[^/]*/index\.zip", key)
    assert {"version.bin", "meta.smoosh"} <= set(zipfile.ZipFile(io.BytesIO(store.get(key))).namelist())
    with serve() as server:
        (segment,) = server.ok("/druid/coordinator/v1/metadata/datasources/d/segments?full")
    expected = {
        "s3": {"type": "s3_zip", "bucket": store.bucket, "key": key},
        "azure": {"type": "azure", "containerName": store.bucket, "blobPath": key},
        "gs": {"type": "google", "bucket": store.bucket, "path": key},
    }
    assert segment["loadSpec"].items() >= expected[store.scheme].items()

    ovate.run(index_spec("d", [{"t": "2024-01-01", "name": "b"}]), deep, env=store.env)
    ovate.run(kill_spec("d", "2024/2025"), deep, env=store.env)
    (remaining,) = store.keys()
    assert remaining != key
    assert json.loads(ovate("export", "d", "-o", "-", env=store.env).stdout)["name"] == "b"


def test_s3_credentials_from_the_spec_and_from_a_profile(ovate, s3, tmp_path):
    source = {"type": "s3", "uris": [s3.put("a.json", line("a"))], "systemFields": ["__file_bucket", "__file_path"]}
    keys = {"accessKeyId": ACCOUNT, "secretAccessKey": {"type": "environment", "variable": "KEY"}}
    explicit = source | {"properties": keys, "endpointConfig": {"url": s3.endpoint, "signingRegion": "us-east-1"}}
    ovate.run(index_spec("d", explicit, dimensionsSpec={"dimensions": source["systemFields"]}), env={"KEY": SECRET})
    assert ovate.rows("d")[0].items() >= {"__file_bucket": s3.bucket, "__file_path": "a.json"}.items()
    error = failure_of(ovate, explicit, {"KEY": "a-wrong-key"})
    assert "403" in error and source["uris"][0] in error and "a-wrong-key" not in error

    (tmp_path / "aws").write_text(f"[etl]\naws_access_key_id={ACCOUNT}\naws_secret_access_key={SECRET}\n")
    env = {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws"), "AWS_PROFILE": "etl", "AWS_ENDPOINT_URL": s3.endpoint}
    assert names_from(ovate, source, env | {"AWS_ACCESS_KEY_ID": ""}) == ["a"]


def test_azure_credentials_from_the_spec_and_from_a_connection_string(ovate, azure):
    uri = azure.put("in/a.json", line("a"))
    source = {"type": "azureStorage", "prefixes": [f"azureStorage://{ACCOUNT}/{azure.bucket}/in"]}
    endpoint = {"OVATE_AZURE_ENDPOINT": azure.endpoint}
    assert names_from(ovate, source | {"properties": {"key": AZURE_KEY}}, endpoint) == ["a"]
    assert "403" in failure_of(ovate, source | {"properties": {"key": "d3Jvbmc="}}, endpoint)
    settings = f"AccountName={ACCOUNT};AccountKey={AZURE_KEY};BlobEndpoint={azure.endpoint}/{ACCOUNT}"
    assert names_from(ovate, {"type": "azure", "uris": [uri]}, {"AZURE_STORAGE_CONNECTION_STRING": settings}) == ["a"]


def test_a_google_service_account_signs_for_its_token(ovate, tmp_path):
    certificate, key = self_signed_certificate(tmp_path)

    def answer(request):
        if request.path == "/token":
            message, _, signature = parse_qs(request.body.decode())["assertion"][0].rpartition(".")
            sign = ["openssl", "dgst", "-sha256", "-sign", key]
            expected = subprocess.run(sign, input=message.encode(), capture_output=True, check=True).stdout
            is_signed = base64.urlsafe_b64decode(signature + "==") == expected
            return reply(request, 200 if is_signed else 400, json.dumps({"access_token": "T", "expires_in": 3600}))
        if request.headers["Authorization"] != "Bearer T":
            return reply(request, 401)
        if "alt=media" in request.path:
            return reply_with_range(request, line("a").encode())
        reply(request, 200, json.dumps({"size": str(len(line("a")))}))

    with web_server(answer, (certificate, key)) as google:
        account = {"type": "service_account", "client_email": "a@example.com", "private_key": key.read_text()}
        file = ovate.write_json("account.json", account | {"token_uri": f"{google.url}/token"})
        env = {"OVATE_GCS_ENDPOINT": google.url, "GOOGLE_APPLICATION_CREDENTIALS": file, "SSL_CERT_FILE": certificate}
        assert names_from(ovate, {"type": "google", "uris": ["gs://b/a.json"]}, env) == ["a"]
        assert [path for _, path, _ in google.requests].count("/token") == 1


def mock_environment(url):
    endpoints = {f"OVATE_{store}_ENDPOINT": url for store in ("S3", "AZURE", "GCS")}
    keys = {"AWS_ACCESS_KEY_ID": ACCOUNT, "AWS_SECRET_ACCESS_KEY": SECRET}
    return endpoints | keys | {"AZURE_STORAGE_ACCOUNT": ACCOUNT, "AZURE_STORAGE_KEY": AZURE_KEY}


def listing_page(scheme, name, token):
    size = len(line(name))
    if scheme == "gs":
        return json.dumps({"items": [{"name": name, "size": str(size)}]} | ({"nextPageToken": token} if token else {}))
    if scheme == "azure":
        blob = f"<Blob><Name>{name}</Name><Properties><Content-Length>{size}</Content-Length></Properties></Blob>"
        return f"<EnumerationResults><Blobs>{blob}</Blobs><NextMarker>{token}</NextMarker></EnumerationResults>"
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    return f"<ListBucketResult>{more}<Contents><Key>{name}</Key><Size>{size}</Size></Contents></ListBucketResult>"


@pytest.mark.parametrize("scheme", SOURCE_TYPES)
def test_pages_of_a_listing_and_passing_faults(ovate, scheme):
    faults = {}

    def answer(request):
        fault = next(faults.setdefault(request.path, iter([503, "hang up"])), None)
        if fault == 503:
            return reply(request, 503)
        url, cut = urlsplit(request.path), 5 if fault else None
        if "Range" in request.headers:
            return reply_with_range(request, line(url.path[-1]).encode(), cut_after=cut)
        page = ("b", "") if ["+/="] in parse_qs(url.query).values() else ("a", "+/=")
        reply(request, 200, listing_page(scheme, *page), cut_after=cut)

    with web_server(answer) as mock:
        source = {"type": SOURCE_TYPES[scheme], "prefixes": [f"{scheme}://bucket/"]}
        assert names_from(ovate, source, mock_environment(mock.url)) == ["a", "b"]


def test_a_listing_that_cannot_be_continued_fails(ovate):
    page = listing_page("s3", "a", "").replace("<Contents>", "<IsTruncated>true</IsTruncated><Contents>")
    with web_server(lambda request: reply(request, 200 if len(mock.requests) < 10 else 403, page)) as mock:
        error = failure_of(ovate, {"type": "s3", "prefixes": ["s3://bucket/"]}, mock_environment(mock.url))
    assert "ListObjectsV2" in error


def test_a_store_that_stays_down_is_named_and_the_old_rows_stay(ovate):
    def answer(request):
        if request.path.startswith("/busy"):
            return reply(request, 503, "<Error><Code>SlowDown</Code><Message>Too many requests</Message></Error>")
        request.close_connection = True

    ovate.run(index_spec("d", [{"t": "2024-01-01", "name": "old"}]))
    spec = ovate.write_json("new.json", index_spec("d", [{"t": "2024-01-01", "name": "new"}]))
    with web_server(answer) as mock:
        env = mock_environment(mock.url)
        busy = ovate.start("export", "d", "-o", "s3://busy/out.csv", env=env)
        gone = ovate.start("run", spec, "--deep-storage=gs://gone/deep", env=env)
        busy_error, gone_error = busy.communicate()[1], gone.communicate()[1]
    assert busy.returncode == gone.returncode == 1
    assert "s3://busy/out.csv" in busy_error and "503 (SlowDown: Too many requests)" in busy_error
    assert "gs://gone/deep" in gone_error and "Empty reply" in gone_error
    assert [row["name"] for row in ovate.rows("d")] == ["old"]


def test_ctrl_c_ends_a_wait_for_a_silent_store(ovate):
    asked, done = threading.Event(), threading.Event()
    with web_server(lambda _: (asked.set(), done.wait())) as mock:
        spec = ovate.write_json("spec.json", index_spec("d", {"type": "s3", "uris": ["s3://bucket/a"]}))
        process = ovate.start("run", spec, env=mock_environment(mock.url))
        try:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) != 0
        finally:
            done.set()


def test_a_bucket_in_another_region_is_signed_for_again(ovate):
    def answer(request):
        if "/eu-west-3/s3/" not in request.headers["Authorization"]:
            return reply(request, 301, x_amz_bucket_region="eu-west-3")
        reply_with_range(request, line("a").encode())

    with web_server(answer) as mock:
        assert names_from(ovate, {"type": "s3", "uris": ["s3://bucket/a"]}, mock_environment(mock.url)) == ["a"]
