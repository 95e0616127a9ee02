"""Asks a real Druid on this machine the questions of some cases, and saves its answers beside them."""

import argparse
import json
import tempfile
from pathlib import Path

from tests.conformance.player import play_case
from tests.support.druid_api import DruidApi


def record(api, path):
    with tempfile.TemporaryDirectory() as folder:
        outcomes = play_case(api, path, folder)
    for outcome in outcomes:
        if outcome.get("error"):
            outcome["error"] = outcome["error"][:300]
    lines = ",\n".join(json.dumps(outcome, ensure_ascii=False) for outcome in outcomes)
    path.with_suffix(".druid").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overlord", help="the URL of the Overlord and Coordinator")
    parser.add_argument("broker", help="the URL of the Broker")
    parser.add_argument("cases", nargs="+", type=Path)
    arguments = parser.parse_args()
    for case in arguments.cases:
        record(DruidApi(arguments.overlord, arguments.broker), case)
