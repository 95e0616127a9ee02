"""What `ovate serve` refuses by default."""

import base64
import http.client
import json
import shutil
import ssl
import subprocess

import pytest

from tests.support.prerequisites import require_programs
from tests.support.program import index_spec

TASKS = "/druid/indexer/v1/task"
ROW = {"t": "2024-01-01", "name": "a"}
CREDENTIALS = {"OVATE_SERVER_USER": "admin", "OVATE_SERVER_PASSWORD": "sésame"}


def basic(text):
    return {"Authorization": "Basic " + base64.b64encode(text.encode()).decode()}


def failure(server, source):
    ended = server.wait(server.submit(index_spec("d", source)))
    assert ended["status"] == "FAILED"
    return ended["errorMsg"]


def test_only_loopback_is_served_without_credentials(ovate, server):
    assert server.url.startswith("http://127.0.0.1:")
    assert "OVATE_SERVER_USER" in ovate("serve", "--bind", "0.0.0.0", "--port", 0, status=2).stderr
    assert "in use" in ovate("serve", "--port", server.url.split(":")[2], status=1).stderr


def test_credentials(serve):
    server = serve(env=CREDENTIALS)
    for headers in ({}, basic("admin:sésam"), basic("admin:sésameadmin:sésame"), {"Authorization": "Basic"}):
        assert server.call("/status", headers=headers)[0] == 401
        assert server.call(TASKS, index_spec("d", [ROW]), headers=headers)[0] == 401
    assert server.call("/status", headers=basic("admin:sésame"))[0] == 200
    assert server.call("/status/health") == (200, True)


def test_a_page_of_another_site_cannot_drive_it(serve):
    server = serve("--server-name", "ovate.test")
    spec = index_spec("d", [ROW])
    for headers in (
        {"Host": "rebound.test"},
        {"Host": "127.0.0.1.rebound.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert server.call(TASKS, spec, headers=headers)[0] == 403, headers
    assert server.ok("/druid/indexer/v1/tasks") == []
    for headers in ({"Origin": server.url}, {"Host": "ovate.test:80"}, {"Host": "[::1]:80"}):
        assert server.call(TASKS, spec, headers=headers)[0] == 200, headers


def test_tls(serve, ovate, tmp_path_factory):
    require_programs("openssl")
    key, certificate = (tmp_path_factory.mktemp("tls") / name for name in ("key.pem", "certificate.pem"))
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=ovate -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    server = serve("--tls-cert", certificate, "--tls-key", key)
    server.tls = ssl.create_default_context(cafile=certificate)
    assert server.url.startswith("https://")
    server.run(index_spec("d", [ROW]))
    assert len(server.rows("d")) == 1
    exposed = shutil.copy(key, ovate.folder)
    assert "could read the secret" in ovate("serve", "--tls-cert", certificate, "--tls-key", exposed, status=2).stderr


def test_a_task_reads_only_allowed_folders(server, ovate, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "rows.json"
    outside.write_text(json.dumps(ROW | {"name": "private"}))
    (ovate.folder / "link.json").symlink_to(outside)
    for source in (
        {"type": "local", "files": [str(outside)]},
        {"type": "local", "files": [f"../{outside.parent.name}/rows.json"]},
        {"type": "local", "files": ["link.json"]},
        {"type": "local", "baseDir": ".", "filter": "link.*"},
        {"type": "hdfs", "paths": f"file://{outside}"},
    ):
        assert "--allow-read" in failure(server, source), source
        assert "private" not in json.dumps(server.ok("/ovate/v1/preview", index_spec("d", source)))
    server.run(index_spec("d", {"type": "local", "files": [ovate.write_json("inside.json", ROW).name]}))


def test_a_task_fetches_only_from_allowed_hosts(server, held):
    endpoint = {"endpointConfig": {"url": f"http://{held.host}", "signingRegion": "us-east-1"}}
    for source in (
        {"type": "http", "uris": [f"http://{held.host}/01/rows"]},
        {"type": "s3", "uris": ["s3://01/rows"], **endpoint},
    ):
        assert "--allow-host" in failure(server, source)
    assert not held.asked


def test_the_environment_is_lent_only_on_request(serve, held):
    held.released.set()
    password = {"type": "environment", "variable": "LENT"}
    spec = held.spec("lent", httpAuthenticationUsername="me", httpAuthenticationPassword=password)
    status, reply = serve("--allow-host", held.host, env={"LENT": "hush"}).call(TASKS, spec)
    assert (status, "--lend-credentials" in reply["error"]) == (400, True)
    serve("--allow-host", held.host, "--lend-credentials", env={"LENT": "hush"}).run(spec)


@pytest.mark.parametrize("path", ["01/rows", "99/not-a-day"])
def test_secrets_are_never_shown_or_stored(serve, held, ovate, path):
    held.released.set()
    server = serve("--allow-host", held.host)
    secrets = {"httpAuthenticationUsername": "me", "httpAuthenticationPassword": "hush-hush"}
    uris = [f"http://me:hush-hush@{held.host}/{path}?signature=hush-hush"]
    spec = held.spec("secret", uris=uris, requestHeaders={"X-Mine": "hush-hush"}, **secrets)
    spec["context"] = {"vaultToken": "hush-hush"}
    assert (server.wait(server.submit(spec))["status"] == "SUCCESS") == (path == "01/rows")
    shown = [server.task("secret", part) for part in ("", "status", "reports", "log")]
    assert "hush-hush" not in json.dumps([*shown, server.ok("/ovate/v1/preview", spec)])
    assert not [file for file in ovate.folder.rglob("*") if file.is_file() and b"hush-hush" in file.read_bytes()]


def test_a_query_id_stays_text_in_its_header(server):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    query = {"queryType": "timeBoundary", "dataSource": "d", "context": {"queryId": "a\r\nSet-Cookie: b"}}
    connection.request("POST", "/druid/v2", json.dumps(query))
    headers = connection.getresponse().headers
    assert (headers["X-Druid-Query-Id"], headers["Set-Cookie"]) == ("a%0D%0ASet-Cookie:%20b", None)


def test_limits(serve):
    server = serve("--max-body", "100KiB")
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("POST", TASKS, headers={"Content-Length": str(1 << 40)})
    assert connection.getresponse().status == 413
    connection.request("POST", TASKS, iter([b" " * 60_000] * 2))
    assert connection.getresponse().status == 413
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("GET", "druid/v2/datasources")
    assert connection.getresponse().status == 400
    assert server.call(TASKS, b"[" * 50_000)[0] == 400
    assert server.call("/" + "a" * 5000)[0] == 414
    assert server.call(TASKS, b"--x--", headers={"Content-Type": "multipart/form-data; boundary=x"})[0] == 415
    # What curl -d says, of a body that is larger than a form may be.
    as_form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert server.call(TASKS, index_spec("d", [ROW] * 1000), headers=as_form)[0] == 200


def test_no_connection_of_a_burst_waits_for_another_to_close(server):
    connections = []
    for _ in range(20):
        burst = [http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30) for _ in range(8)]
        connections += burst
        for connection in burst:
            connection.connect()
        for connection in burst:
            connection.request("GET", "/status/health")
            assert connection.getresponse().read() == b"true"
        # Leaves the server a thread that has just been freed.
        connections.pop().close()
    for connection in connections:
        connection.close()
