"""The console, in Chromium. Each test leaves a screenshot in its temporary folder."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.prerequisites import require_programs
from tests.support.program import index_spec

MARKUP = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    require_programs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def server(serve, held):
    return serve("--allow-host", held.host)


@pytest.fixture
def page(browser, server, tmp_path):
    """Fails the test if a script does, or if anything is asked of another server."""
    page, faults = browser.new_page(base_url=server.url, viewport={"width": 1200, "height": 700}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
    yield page
    page.screenshot(path=tmp_path / "page.png")
    page.close()
    assert not faults


def test_preview_submit_and_query(page, server):
    page.goto("/")
    page.get_by_role("link", name="Load some rows").click()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("row", name="2024-05-02 14:00 docs 340")).to_be_visible()
    assert server.ok("/druid/v2/datasources") == []
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".badge")).to_have_text("success")
    page.get_by_role("link", name="visits", exact=True).click()
    expect(page.get_by_role("row", name="seconds LONG dimension")).to_be_visible()
    page.locator("main").get_by_role("link", name="Query").click()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("row", name="2024-05-01 09:30 home 12")).to_be_visible()


def test_mistakes_are_explained(page):
    page.goto("/#/load")
    page.get_by_label("Task spec").fill(json.dumps(index_spec("d", {"type": "attic"})))
    for action in ("Preview", "Submit"):
        page.get_by_role("button", name=action).click()
        expect(page.get_by_role("alert")).to_contain_text("spec.ioConfig.inputSource.type")
    page.goto("/#/query")
    page.get_by_label("Native query").fill('{"queryType": }')
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("line 1")


def test_a_running_task_shows_progress_and_can_be_stopped(page, server, held):
    page.goto("/")
    for name in ("first", "second"):
        server.submit(held.spec(name))
    expect(page.locator(".badge")).to_have_text(["waiting", "running"])
    expect(page.get_by_role("progressbar")).to_have_count(1)
    page.get_by_role("link", name="first").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_have_text("Shutdown request from user")
    page.goto("/#/tasks")
    expect(page.locator(".badge")).to_have_text(["running", "failed"])


def test_names_and_values_stay_text(page, server):
    rows = [{"t": "2024-01-01", MARKUP: MARKUP, "n": 2**63 - 1}, {"t": MARKUP}]
    options = {"tuning": {"maxParseExceptions": 1}, "dimensionsSpec": {"useSchemaDiscovery": True}}
    server.run(index_spec(MARKUP, rows, **options) | {"id": f"#{MARKUP}?%"})
    page.goto("/")
    page.get_by_role("link", name=f"#{MARKUP}").click()
    expect(page.locator("section", has_text="First rejected rows").locator("code")).to_have_text(json.dumps(rows[1]))
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    page.locator("main").get_by_role("link", name="Query").click()
    page.get_by_role("button", name="Run").click()
    expect(page.locator("td")).to_have_text(["2024-01-01", MARKUP, str(2**63 - 1)])
    expect(page.locator("img")).to_have_count(0)


def test_the_timeline_shows_versions_and_tombstones(page, server):
    def load(days, chunk="day", trips=40, **granularity):
        rows = [
            {"t": f"2024-03-{day:02}T{n % 24}", "rider": f"{n * 7919:x}" * 3, "zone": f"z{n % 9}", "fare": n / 7}
            for day in days
            for n in range(trips * (3 + day * 5 % 7))
        ]
        schema = {"granularitySpec": {"segmentGranularity": chunk} | granularity}
        schema["metricsSpec"] = [{"type": "doubleSum", "name": "fare", "fieldName": "fare"}]
        server.run(index_spec("trips", rows, io={"dropExisting": bool(granularity)}, **schema))

    load(range(4, 18), "week", trips=10)
    load(range(4, 14))
    load([6, 7, 10], intervals=["2024-03-06/2024-03-11"])
    load([7], trips=60)
    page.goto("/#/datasources")
    page.get_by_role("link", name="trips").click()
    expect(page.locator(".chunk.tombstone")).to_have_count(2)
    expect(page.locator(".chunk.visible")).to_have_count(9)
    expect(page.locator(".chunk.hidden")).to_have_count(7)
    expect(page.get_by_role("row", name="fare DOUBLE metric (doubleSum)")).to_be_visible()
    page.get_by_title(re.compile("^2024-03-11 to 2024-03-18")).hover()
    expect(page.locator(".note")).to_contain_text("2024-03-11 to 2024-03-18 · visible · 1 segment")
