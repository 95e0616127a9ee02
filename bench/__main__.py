"""Times ovate beside its peers. docs/performance.md describes the method."""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import ingestion, interfaces, report, serving, threads
from bench.inputs import FOLDER, MissingInput
from bench.session import Session
from tools.toolchain import ROOT

SUITES: dict[str, Callable[[Session], report.Table]] = {
    "threads": threads.speed_up,
    "spills": ingestion.spills,
    "memory": ingestion.memory,
    "shapes": ingestion.bad_shapes,
    "interfaces": interfaces.interfaces,
    "wheel": interfaces.wheel,
    "spark": interfaces.spark,
    "s3": ingestion.s3,
    "years": ingestion.years_of_hours,
    # These come last, because the Druid that they start stays up.
    "headline": ingestion.headline,
    "cluster": serving.cluster,
    "queries": serving.queries,
    "export": serving.export,
    "inputs": ingestion.other_inputs,
}


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", choices=list(SUITES), metavar="SUITE", help=f"of {', '.join(SUITES)}; all by default"
    )
    parser.add_argument("--record", action="store_true", help="write the tables and the chart into docs/")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch, Session(Path(scratch)) as session:
        for suite in arguments.suites or SUITES:
            try:
                table = SUITES[suite](session)
            except MissingInput as missing:
                print(f"{suite}: skipped; it needs {missing}\n")
                continue
            print(f"{suite}\n{report.markdown(table)}", flush=True)
            if arguments.record:
                report.record(ROOT / "docs/performance.md", suite, table)
            if arguments.record and suite == "headline":
                shutil.copy(ingestion.CHART, ROOT / "docs/images/benchmark.svg")


main()
