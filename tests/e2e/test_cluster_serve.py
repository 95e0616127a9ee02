"""`ovate serve --cluster`, in front of a real Druid."""

from tests.support.cluster_checks import pages, rows, spec
from tests.support.druid_api import DruidApi
from tests.support.druid_proxy import DruidProxy, basic


def test_what_ovate_does_not_run_goes_on_to_the_cluster(serve, druid, datasource):
    server = serve("--cluster", druid.overlord, "--only", datasource)
    unlisted = server.submit(spec(f"{datasource}_other", rows("a")))
    unsupported = server.submit({"type": "noop", "dataSource": datasource, "runTime": 1})
    ours = server.run(spec(datasource, rows("a")))
    assert pages(server.rows(datasource)) == pages(rows("a"))
    assert [server.wait(task)["statusCode"] for task in (unlisted, unsupported)] == ["SUCCESS", "SUCCESS"]

    def known_to(api):
        return {task["id"] for task in api.ok("/druid/indexer/v1/tasks")} & {ours, unlisted, unsupported}

    assert known_to(DruidApi(druid.overlord)) == {unlisted, unsupported}
    assert known_to(server) == {ours, unlisted, unsupported}
    assert server.ok("/druid/v2/sql", {"query": "SELECT 1 + 1 AS two"}) == [{"two": 2}]
    assert server.call("/druid/indexer/v1/task", {"type": "unheard_of"})[0] == 400


def test_files_that_only_the_cluster_can_read_are_left_to_it(serve, druid, datasource, tmp_path_factory):
    file = tmp_path_factory.mktemp("elsewhere") / "rows.json"
    file.write_text('{"t": "2024-01-01", "page": "a"}')
    server = serve("--cluster", druid.overlord)
    task = server.run(spec(datasource, {"type": "local", "files": [str(file)]}))
    assert DruidApi(druid.overlord).status(task)["statusCode"] == "SUCCESS"


def test_whose_credentials_are_passed_on(serve, druid):
    own = {"OVATE_USER": "ovate", "OVATE_PASSWORD": "own"}
    guarded = {"OVATE_SERVER_USER": "caller", "OVATE_SERVER_PASSWORD": "word"}
    sql = {"query": "SELECT 1"}
    caller = {"Authorization": basic("caller", "word")}
    with DruidProxy(druid) as proxy:
        for env, headers in [(own, caller), (own, {}), (own | guarded, caller)]:
            assert serve("--cluster", proxy.url, env=env).call("/druid/v2/sql", sql, headers=headers)[0] == 200
    seen = [request.headers.get("Authorization") for request in proxy.requests if request.path == "/druid/v2/sql"]
    assert seen == [basic("caller", "word"), None, basic("ovate", "own")]
