"""Every case gives real Druid's recorded answers on `ovate serve`. See README.md."""

import json
from pathlib import Path

import pytest

from tests.conformance.judge import faults
from tests.conformance.player import SAMPLES, play_case
from tests.support.fixtures_server import OvateServer
from tests.support.prerequisites import druid_samples
from tests.support.program import Ovate

CASES = sorted(Path(__file__).parent.glob("cases/*/*.case"))


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folders = [tmp_path_factory.getbasetemp(), *filter(Path.is_dir, [SAMPLES])]
    with OvateServer(Ovate(tmp_path_factory.mktemp("server")), *(f"--allow-read={f}" for f in folders)) as server:
        yield server


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(shared_server, path, tmp_path):
    text = path.read_text()
    if "${SAMPLES}" in text:
        druid_samples()
    outcomes = play_case(shared_server, path, tmp_path)
    case, answers = json.loads(text), json.loads(path.with_suffix(".druid").read_text())
    for number, (step, recorded, got) in enumerate(zip(case["steps"], answers, outcomes, strict=True)):
        if fault := next(faults(case, step, recorded, got), None):
            pytest.fail(f"step {number} {fault}\n{case['about']}", pytrace=False)
