"""Local, HTTP and HDFS sources, and what a server lets a spec read."""

import base64
import gzip
import itertools
import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.support.fixtures_stores import ACCOUNT, SECRET
from tests.support.program import index_spec
from tests.support.web import reply, reply_with_range, self_signed_certificate, web_server

ROW = b'{"t": "2024-01-01", "name": "a"}\n'


def write_files(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps({"t": "2024-01-01", "name": path}) + "\n")


def names_from(ovate, source, **options):
    ovate.run(index_spec("d", source), **options)
    return sorted(row["name"] for row in ovate.rows("d"))


def failure_of(ovate, source, status=1, **options):
    return ovate.run(index_spec("d", source), status=status, **options).stderr


def http(*uris, **more):
    return {"type": "http", "uris": uris} | more


def test_a_folder_is_searched_once_without_its_markers(ovate, tmp_path):
    data = ["in/_kept.json", "in/a.json", "in/deep/b.json"]
    write_files(tmp_path, *data, "in/_SUCCESS", "in/.a.json.crc", "in/_temporary/c.json")
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/empty.json").touch()
    source = {"type": "local", "baseDir": "in", "filter": "*"}
    assert names_from(ovate, source | {"files": ["in/a.json"]}) == data
    assert names_from(ovate, source | {"filter": "?.json"}) == data[1:]
    assert '"*.csv"' in failure_of(ovate, source | {"filter": "*.csv"})


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("t", ["t/d=1/a", "t/d=1/sub/b", "t/d=2/a"]),
        ("t/d=1/,t2/a", ["t/d=1/a", "t/d=1/sub/b", "t2/a"]),
        ("t*/d=[!1]", ["t/d=2/a"]),
        ("{t2,t/d=2}/?", ["t/d=2/a", "t2/a"]),
    ],
)
def test_hadoop_patterns(ovate, tmp_path, paths, expected):
    write_files(tmp_path, "t/d=1/a", "t/d=1/sub/b", "t/d=2/a", "t/d=2/_hidden", "t/.staging/a", "t2/a")
    assert names_from(ovate, {"type": "hdfs", "paths": paths}) == expected


def reply_in_chunks(request, content):
    request.wfile.write(
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(content), content)
    )


@pytest.mark.parametrize("send", [reply_with_range, reply_in_chunks, lambda request, body: reply(request, 200, body)])
def test_http_with_and_without_ranges(ovate, send):
    with web_server(
        lambda request: send(request, gzip.compress(ROW, mtime=0) if ".gz" in request.path else ROW)
    ) as web:
        assert names_from(ovate, http(f"{web.url}/a.json", f"{web.url}/a.gz?x=1")) == ["a", "a"]


def test_http_credentials_do_not_follow_a_redirect_elsewhere(ovate):
    with (
        web_server(lambda request: reply_with_range(request, ROW)) as target,
        web_server(lambda request: reply(request, 302, Location=target.url)) as front,
    ):
        secrets = {"httpAuthenticationUsername": "u", "httpAuthenticationPassword": "p", "requestHeaders": {"Key": "k"}}
        assert names_from(ovate, http(front.url, **secrets)) == ["a"]
    basic = "Basic " + base64.b64encode(b"u:p").decode()
    assert {(headers["Authorization"], headers["Key"]) for *_, headers in front.requests} == {(basic, "k")}
    assert {(headers["Authorization"], headers["Key"]) for *_, headers in target.requests} == {(None, None)}


def test_http_failures_name_the_file_but_no_secret(ovate):
    with web_server(lambda request: reply(request, 403, request.path)) as web:
        error = failure_of(ovate, http(f"http://u:hunter2@{web.address}/a.json?signature=hunter2"))
    assert f"{web.url}/a.json" in error and "403" in error and "hunter2" not in error


def test_a_file_that_changes_between_ranges_fails(ovate):
    versions = itertools.count()
    with web_server(lambda request: reply_with_range(request, ROW * 300_000, ETag=next(versions))) as web:
        assert "changed while" in failure_of(ovate, http(web.url))


def test_certificates_are_verified(ovate, tmp_path):
    tls = self_signed_certificate(tmp_path)
    with web_server(lambda request: reply_with_range(request, ROW), tls) as web:
        assert "certificate" in failure_of(ovate, http(web.url))
        assert names_from(ovate, http(web.url), env={"SSL_CERT_FILE": tls[0]}) == ["a"]


def name_node(folder):
    """Answers as WebHDFS does, from a local folder."""

    def status(path, name):
        return {"pathSuffix": name, "type": "FILE" if path.is_file() else "DIRECTORY", "length": path.stat().st_size}

    def answer(request):
        url = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        path = folder / unquote(url.path).removeprefix("/webhdfs/v1/")
        if not path.exists():
            reply(request, 404, json.dumps({"RemoteException": {"exception": "FileNotFoundException"}}))
        elif query["op"] == "GETFILESTATUS":
            reply(request, 200, json.dumps({"FileStatus": status(path, "")}))
        elif query["op"] == "LISTSTATUS":
            entries = [status(entry, entry.name) for entry in path.iterdir()]
            reply(request, 200, json.dumps({"FileStatuses": {"FileStatus": entries}}))
        elif "datanode" not in query:
            reply(request, 307, Location=f"{request.path}&datanode=1")
        else:
            reply(request, 200, path.read_bytes()[int(query["offset"]) :][: int(query["length"])])

    return answer


def test_webhdfs_is_found_in_three_ways(ovate, tmp_path):
    files = ["t/k=a b/000000_0", "t/k=c/000000_0"]
    write_files(tmp_path, *files, "t/_SUCCESS")
    on_standby = json.dumps({"RemoteException": {"exception": "StandbyException"}})
    with (
        web_server(name_node(tmp_path)) as active,
        web_server(lambda request: reply(request, 403, on_standby)) as standby,
    ):
        assert names_from(ovate, {"type": "hdfs", "paths": f"webhdfs://{active.address}/t/k=*"}) == files

        env = {"OVATE_WEBHDFS_ENDPOINT": active.url, "HADOOP_USER_NAME": "etl"}
        assert names_from(ovate, {"type": "hdfs", "paths": "hdfs://127.0.0.1:8020/t"}, env=env) == files
        assert "user.name=etl" in active.requests[-1][1]
        assert "/nothing matches no file" in failure_of(ovate, {"type": "hdfs", "paths": "hdfs:///nothing"}, env=env)

        properties = "".join(
            f"<property><name>dfs.namenode.http-address.localhost.{name}</name><value>{node.address}</value></property>"
            for name, node in {"one": standby, "two": active}.items()
        )
        (tmp_path / "hdfs-site.xml").write_text(f"<configuration>{properties}</configuration>")
        env = {"HADOOP_CONF_DIR": tmp_path}
        assert names_from(ovate, {"type": "hdfs", "paths": "hdfs://localhost/t"}, env=env) == files
        assert standby.requests


def test_comments_in_hadoops_settings_do_not_count(ovate, tmp_path):
    write_files(tmp_path, "t/a")

    def setting(name, value, description=""):
        return f"<property><name>{name}</name><value>{value}</value><description>{description}</description></property>"

    with web_server(name_node(tmp_path)) as node, web_server(lambda request: reply(request, 403)) as retired:
        (tmp_path / "hdfs-site.xml").write_text(
            f"""<configuration>
            <!-- {setting("dfs.namenode.http-address", retired.address)} -->
            {setting("dfs.namenode.http-address", node.address)}
            {setting("dfs.http.policy", "HTTP_ONLY", "Or HTTPS_ONLY.")}
            </configuration>"""
        )
        assert names_from(ovate, {"type": "hdfs", "paths": "hdfs:///t"}, env={"HADOOP_CONF_DIR": tmp_path}) == ["t/a"]
    assert not retired.requests


def test_webhdfs_that_wants_kerberos_says_so(ovate, tmp_path):
    with web_server(lambda request: reply(request, 401, WWW_Authenticate="Negotiate")) as node:
        env = {"KRB5CCNAME": f"FILE:{tmp_path}/no-ticket", "KRB5_CONFIG": "/dev/null"}
        assert "kinit" in failure_of(ovate, {"type": "hdfs", "paths": f"webhdfs://{node.address}/t"}, env=env)


def refusal(server, source):
    """Why the server would not load the source, or None."""
    status = server.wait(server.submit(index_spec("d", source)))
    return None if status["statusCode"] == "SUCCESS" else status["errorMsg"]


def test_a_server_reads_only_under_its_folders(serve, tmp_path):
    write_files(tmp_path, "open/a.json", "open2/a.json")
    (tmp_path / "open/linked").mkdir()
    (tmp_path / "open/linked/a.json").symlink_to(tmp_path / "open2/a.json")
    with serve("--allow-read", tmp_path / "open") as server:
        assert refusal(server, {"type": "local", "files": [f"{tmp_path}/open/a.json"]}) is None
        for source in (
            {"type": "local", "files": [f"{tmp_path}/open/../open2/a.json"]},
            {"type": "local", "files": [f"{tmp_path}/open/missing/../linked/a.json"]},
            {"type": "local", "files": [f"{tmp_path}/open2/missing.json"]},
            {"type": "local", "baseDir": f"{tmp_path}/open/linked", "filter": "*"},
            {"type": "hdfs", "paths": f"file://{tmp_path}/open*/a.json"},
        ):
            assert "--allow-read" in refusal(server, source), source


def test_a_server_fetches_only_from_its_hosts_even_after_a_redirect(serve):
    with (
        web_server(lambda request: reply_with_range(request, ROW)) as other,
        web_server(lambda request: reply(request, 302, Location=other.url)) as allowed,
        serve("--allow-host", allowed.address) as server,
    ):
        keys = {"properties": {"accessKeyId": "a", "secretAccessKey": "b"}}
        for source in (
            http(other.url),
            http(allowed.url),
            http(f"http://{allowed.address}@{other.address}/"),
            {"type": "hdfs", "paths": f"webhdfs://{other.address}/a"},
            {"type": "s3", "uris": ["s3://b/a"], "endpointConfig": {"url": other.url}} | keys,
        ):
            assert "--allow-host" in refusal(server, source), source
        assert allowed.requests and not other.requests


def test_a_server_lends_its_credentials_only_if_told_to(serve, s3):
    source = {"type": "s3", "uris": [s3.put("a.json", ROW)]}
    with serve(env=s3.env) as server:
        assert "403" in refusal(server, source)
        assert refusal(server, source | {"properties": {"accessKeyId": ACCOUNT, "secretAccessKey": SECRET}}) is None
    with serve("--lend-credentials", env=s3.env) as server:
        assert refusal(server, source) is None
