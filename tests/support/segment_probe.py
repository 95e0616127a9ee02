"""What real Druid's own reader finds in segments."""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.support import real_druid
from tests.support.prerequisites import require_programs


def probe_segments(version, segments):
    """For each segment's folder, its dumps by name: facts, rows, bitmaps, and nested-COLUMN. Starts one JVM."""
    require_programs("java", "javac", "mvn")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "log4j2.xml").write_text(real_druid.LOG4J.replace("LEVEL", "error"))
        outputs = [Path(tempfile.mkdtemp(dir=scratch)) for _ in segments]
        java = [
            "java",
            *real_druid.JVM,
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Ddruid.extensions.loadList=[]",
        ]
        program = ["-cp", f"{scratch}:{real_druid.core(version)}/*", Path(__file__).with_name("SegmentProbe.java")]
        pairs = [path for pair in zip(segments, outputs, strict=True) for path in pair]
        subprocess.run([*java, *program, *pairs], env=real_druid.ENV, check=True, timeout=600)
        return [{dump.name: _parse(dump) for dump in output.iterdir()} for output in outputs]


def _parse(dump):
    with dump.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines] if dump.name == "rows" else json.load(lines)
