"""Publishing into a real Druid while other tasks, proxies and crashes get in the way."""

import json
import signal
import ssl
import subprocess
import threading

import pytest

from tests.support import real_druid
from tests.support.cluster_checks import await_pages, pages, rows, scan, spec, stored_segments, used_segments
from tests.support.druid_proxy import DROP, DruidProxy, basic, reply
from tests.support.prerequisites import free_ports, require_programs

LOGIN = {"OVATE_USER": "loader", "OVATE_PASSWORD": "pass:w0rd"}
CONCURRENT = {"useConcurrentLocks": True}


def once(condition, act):
    """A proxy rule that acts on the first request that meets the condition."""
    done = []

    def rule(request):
        if done or not condition(request):
            return None
        done.append(request)
        return act(request)

    return rule


def is_submit(request):
    return request.path == "/druid/indexer/v1/task"


def is_publish(request):
    return request.is_publish


def after_locking():
    actions = []
    return lambda request: actions.append(request.body or b"") or b"lockTryAcquire" in b"".join(actions[:-1])


def test_credentials_a_leader_elsewhere_and_a_lost_reply(ovate, druid, datasource):
    def guarded(rule):
        return lambda r: rule(r) if r.headers.get("Authorization") == basic(*LOGIN.values()) else reply(401)

    def follow(request):
        if request.path.endswith("/leader"):
            return reply(200, leader.url)
        return reply(307, "", Location=leader.url + request.path) if "/indexer/" in request.path else None

    with (
        DruidProxy(druid, guarded(once(is_publish, lambda request: leader.forward(request) and DROP))) as leader,
        DruidProxy(druid, guarded(follow)) as follower,
    ):
        task = spec(datasource, rows("a"), append=True)
        assert "OVATE_PASSWORD" in ovate.run(task, "--cluster", follower.url, status=1).stderr
        (ovate.folder / "secret").write_text(LOGIN["OVATE_PASSWORD"] + "\n")
        ovate.run(task, "--cluster", follower.url, env={"OVATE_USER": "loader", "OVATE_PASSWORD_FILE": "secret"})
    assert sum(request.is_publish for request in leader.requests) == 2
    assert pages(scan(druid, datasource)) == pages(rows("a"))
    assert not any(b"w0rd" in file.read_bytes() for file in ovate.home.rglob("*") if file.is_file())


def test_a_redirect_to_a_stranger_is_not_followed(ovate, druid, datasource):
    with DruidProxy(druid) as stranger:
        rule = once(
            lambda request: request.action, lambda request: reply(307, "", Location=stranger.url + request.path)
        )
        with DruidProxy(druid, rule) as proxy:
            result = ovate.run(spec(datasource, rows("a")), "--cluster", proxy.url, env=LOGIN, status=1)
    assert "does not name as its leader" in result.stderr
    assert stranger.requests == []


def test_tls_is_verified(ovate, druid, datasource):
    require_programs("openssl")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=druid"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=ovate.folder, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(ovate.folder / "cert", ovate.folder / "key")
    with DruidProxy(druid, tls=tls) as proxy:
        task = spec(datasource, rows("a"))
        assert "certificate" in ovate.run(task, "--cluster", proxy.url, status=1).stderr
        ovate.run(task, "--cluster", proxy.url, "--no-wait", env={"SSL_CERT_FILE": str(ovate.folder / "cert")})
    assert len(used_segments(druid, datasource)) == 1


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        ("/v1/action", reply(403), "WRITE on Druid's STATE"),
        ("/markUsed", reply(403), "WRITE on the DATASOURCE"),
        ("/candidates", reply(403), "READ on the DATASOURCE"),
        ("/status/properties", reply(403), "--deep-storage"),
        ("/status/properties", reply(200, {"druid.storage.type": "hdfs"}), "of type hdfs"),
        ("/status/properties", reply(200, {"druid.storage.storageDirectory": "/not/here/segments"}), "does not share"),
        ("/status", reply(200, {"version": "39.0.0"}), "--allow-newer-druid"),
    ],
)
def test_what_is_missing_is_named_before_the_input_is_read(path, answer, message, ovate, druid, datasource):
    with DruidProxy(druid, lambda request: answer if request.path.split("?")[0].endswith(path) else None) as proxy:
        task = spec(datasource, {"type": "local", "files": ["missing.json"]})
        assert message in ovate.run(task, "--cluster", proxy.url, status=1).stderr
    assert not any(map(is_submit, proxy.requests))


def test_a_newer_druid_can_be_allowed(ovate, druid, datasource):
    with DruidProxy(druid, lambda r: reply(200, {"version": "39.0.0"}) if r.path == "/status" else None) as proxy:
        ovate.run(spec(datasource, rows("a")), "--cluster", proxy.url, "--allow-newer-druid", "--no-wait")
    assert len(used_segments(druid, datasource)) == 1


def test_a_password_in_the_url_is_refused_and_not_shown(ovate):
    result = ovate.run(spec("sales", rows("a")), "--cluster", f"http://me:w0rd@127.0.0.1:{free_ports()}", status=2)
    assert "OVATE_PASSWORD" in result.stderr
    assert "w0rd" not in result.stderr


def test_a_revoked_lock_is_taken_again(ovate, druid, datasource):
    urgent = spec(datasource, rows("druid"), context={"priority": 90})
    with DruidProxy(druid, once(is_publish, lambda _: druid.run(urgent))) as proxy:
        ovate.run(spec(datasource, rows("ovate"), append=True), "--cluster", proxy.url)
    assert sum(request.is_publish for request in proxy.requests) == 2
    await_pages(druid, datasource, rows("druid") + rows("ovate"))


def test_a_held_lock_is_waited_for_and_named(ovate, druid, datasource):
    holder = {"type": "noop", "id": f"holder_{datasource}", "dataSource": datasource, "runTime": 300_000}
    lock = {"type": "lockTryAcquire", "lockType": "EXCLUSIVE", "interval": "2024-01-01/2024-02-01"}
    api = f"{druid.overlord}/druid/indexer/v1"
    real_druid.http(f"{api}/task", holder)
    real_druid.http(f"{api}/action", {"task": holder, "action": lock})
    impatient = spec(datasource, rows("a"), context={"taskLockTimeout": 200})
    assert holder["id"] in ovate.run(impatient, "--cluster", druid.overlord, status=1).stderr
    assert stored_segments(druid, datasource) == 0

    def release(request):
        held = proxy.forward(request)
        real_druid.http(f"{api}/task/{holder['id']}/shutdown", {})
        return held

    with DruidProxy(druid, once(lambda request: request.path.endswith("/activeLocks"), release)) as proxy:
        assert "waiting: " in ovate.run(spec(datasource, rows("a")), "--cluster", proxy.url, "--no-wait").stderr
    assert len(used_segments(druid, datasource)) == 1


def test_a_compaction_hides_no_rows_that_arrived_meanwhile(ovate, druid, datasource):
    ovate.run(spec(datasource, rows("a")), "--cluster", druid.overlord, "--no-wait")
    compact = {"type": "compact", "dataSource": datasource, "interval": "2024-01-01/2024-01-02"}
    with DruidProxy(druid, once(is_submit, lambda _: druid.run(spec(datasource, rows("b"), append=True)))) as proxy:
        assert "appended meanwhile" in ovate.run(compact, "--cluster", proxy.url).stderr
    assert stored_segments(druid, datasource) == 4
    await_pages(druid, datasource, rows("a") + rows("b"))


def test_an_append_into_a_chunk_that_has_shrunk_is_refused(ovate, druid, datasource):
    def store_a_day(_):
        ovate.run(spec(datasource, rows("day")), "--cluster", druid.overlord, "--no-wait")

    with DruidProxy(druid, once(is_submit, store_a_day)) as proxy:
        month = spec(datasource, rows("month", (1, 20)), append=True, granularity="month")
        assert "cannot append" in ovate.run(month, "--cluster", proxy.url, status=1).stderr
    assert stored_segments(druid, datasource) == len(used_segments(druid, datasource)) == 1


def test_with_concurrent_locks_an_append_survives_druids_overwrite(ovate, druid, datasource):
    ovate.run(spec(datasource, rows("old")), "--cluster", druid.overlord, "--no-wait")
    overwrite = spec(datasource, rows("new"), context=CONCURRENT)
    with DruidProxy(druid, once(is_publish, lambda _: druid.run(overwrite))) as proxy:
        ovate.run(spec(datasource, rows("late"), append=True, context=CONCURRENT), "--cluster", proxy.url)
    await_pages(druid, datasource, rows("new") + rows("late"))


@pytest.mark.parametrize(
    "moment", [lambda: is_submit, after_locking, lambda: is_publish], ids=["built", "locked", "sent"]
)
def test_with_concurrent_locks_an_overwrite_keeps_an_append(moment, ovate, druid, datasource):
    ovate.run(spec(datasource, rows("old", (1, 3))), "--cluster", druid.overlord, "--no-wait")

    late = spec(datasource, rows("late", (2, 3)), append=True, context=CONCURRENT)
    overwrite = spec(datasource, rows("new", (1, 3)), drop="2024-01-01/2024-01-04", context=CONCURRENT)
    with DruidProxy(druid, once(moment(), lambda _: druid.run(late) and None)) as proxy:
        ovate.run(overwrite, "--cluster", proxy.url)
    await_pages(druid, datasource, rows("new", (1, 3)) + rows("late", (2, 3)))


def test_a_refused_publish_leaves_the_old_data_and_no_files(ovate, druid, datasource):
    ovate.run(spec(datasource, rows("old")), "--cluster", druid.overlord, "--no-wait")
    before = used_segments(druid, datasource)
    with DruidProxy(druid, once(is_publish, lambda _: reply(500, {"error": "database is full"}))) as proxy:
        assert "database is full" in ovate.run(spec(datasource, rows("new")), "--cluster", proxy.url, status=1).stderr
    assert used_segments(druid, datasource) == before
    assert stored_segments(druid, datasource) == 1


def test_a_silently_skipped_id_is_noticed(ovate, druid, datasource):
    def take_the_first_id(request):
        body = json.loads(request.body)
        body["action"]["segments"] = [body["action"]["segments"][0] | {"loadSpec": {"type": "tombstone"}}]
        real_druid.http(druid.overlord + request.path, body)

    with DruidProxy(druid, once(is_publish, take_the_first_id)) as proxy:
        result = ovate.run(spec(datasource, rows("a", (1, 2))), "--cluster", proxy.url, status=1)
    assert "withdrawn" in result.stderr
    assert [segment["loadSpec"] for segment in used_segments(druid, datasource)] == [{"type": "tombstone"}]
    assert stored_segments(druid, datasource) == 0


@pytest.mark.parametrize("published", [False, True])
def test_the_next_run_settles_a_killed_publish(published, ovate, druid, datasource):
    started = threading.Event()

    def kill(request):
        if published:
            proxy.forward(request)
        started.wait()
        process.kill()
        return DROP

    task = spec(datasource, rows("a"), append=True)
    with DruidProxy(druid, once(is_publish, kill)) as proxy:
        process = ovate.start("run", ovate.write_json("killed.json", task), "--cluster", proxy.url)
        started.set()
        assert process.wait(120) == -signal.SIGKILL
        assert stored_segments(druid, datasource) == 1
        again = ovate.run(task, "--cluster", proxy.url, "--no-wait", status=int(published))
    assert ("did append its rows" if published else "left behind") in again.stderr
    assert stored_segments(druid, datasource) == len(used_segments(druid, datasource)) == 1
    await_pages(druid, datasource, rows("a"))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_an_append_that_is_stopped_in_its_wait_is_not_stored_again(stop, ovate, druid, datasource):
    started = threading.Event()

    def is_waiting(request):
        return "/candidates" in request.path and any(map(is_publish, proxy.requests))

    def interrupt(_):
        started.wait()
        process.send_signal(stop)
        process.wait(60)
        return DROP

    task = spec(datasource, rows("a"), append=True)
    with DruidProxy(druid, once(is_waiting, interrupt)) as proxy:
        process = ovate.start("run", ovate.write_json("stopped.json", task), "--cluster", proxy.url)
        started.set()
        process.wait(120)
        ovate.run(spec(datasource, rows("b"), append=True), "--cluster", proxy.url, "--no-wait")
        assert "did append its rows" in ovate.run(task, "--cluster", proxy.url, status=1).stderr
    await_pages(druid, datasource, rows("a") + rows("b"))
