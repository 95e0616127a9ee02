"""Many processes share one home."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.support.program import compact_spec, kill_spec
from tests.support.tagged_rows import APPEND, shown, stray_files, tagged_spec, tags

# Appends write days 1 to 3 and overwrites days 1 and 2, so day 3 is a ledger of every append.
ROWS_A_DAY = 2


@dataclass
class Write:
    tag: str
    is_overwrite: bool
    start: float
    end: float


def check_whole_tasks(rows):
    """No task shows in part or twice, and one overwrite shows. Returns its tag and those of the appends after it."""
    assert set(rows.values()) == {ROWS_A_DAY}
    first, second, ledger = ({tag for tag, day in rows if day == wanted} for wanted in (1, 2, 3))
    assert first == second
    (overwrite,) = first - ledger
    return overwrite, first & ledger


def test_eight_processes_give_the_result_of_some_serial_order(ovate, long_run):
    ovate.run(tagged_spec("first", [1, 2]))
    writes = [Write("first", True, 0, 0)]
    compactions = Counter()

    def work(worker):
        choices = random.Random(worker)
        for step in range(40 if long_run else 4):
            tag = f"{worker}.{step}"
            kind = choices.choice(["append", "append", "overwrite", "compact"])
            specs = {"append": tagged_spec(tag, [1, 2, 3], io=APPEND), "overwrite": tagged_spec(tag, [1, 2])}
            start = time.monotonic()
            result = ovate("run", "-", input=json.dumps(specs.get(kind, compact_spec("d"))), status=None)
            if kind == "compact":
                assert result.returncode == 0 or "another task changed" in result.stderr, result.stderr
                compactions[result.returncode] += 1
            else:
                assert result.returncode == 0, result.stderr
                writes.append(Write(tag, kind == "overwrite", start, time.monotonic()))
            check_whole_tasks(shown(ovate))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))

    rows = shown(ovate)
    last_tag, surviving = check_whole_tasks(rows)
    (last,) = (write for write in writes if write.tag == last_tag)
    assert {tag for tag, day in rows if day == 3} == {write.tag for write in writes if not write.is_overwrite}
    for write in writes:
        assert write.start < last.end or write.tag in surviving
        assert write.end >= last.start or write.tag not in surviving
    assert stray_files(ovate) == []
    print(f"{len(writes)} writes; {compactions[0]} compactions published and {compactions[1]} gave way")


def test_a_compaction_keeps_an_append_that_overtakes_it(ovate, disk):
    ovate.run(tagged_spec("old", [1]))
    spec = ovate.write_json("compact.json", compact_spec("d"))
    with ovate.start("run", spec, env=disk.environment("hold", "fdatasync")) as compaction:
        disk.wait_until_held("fdatasync")
        ovate.run(tagged_spec("late", [1], io=APPEND))
        disk.release()
        assert "appended meanwhile" in compaction.communicate()[1]
    assert compaction.returncode == 0
    ovate.run(kill_spec("d"))
    ovate("verify")
    assert tags(ovate) == ["late", "old"]
    assert stray_files(ovate) == []


def test_a_reader_whose_segments_are_killed_finishes_or_fails(ovate):
    days, rows_a_day = range(1, 29), 1500
    ovate.run(tagged_spec("old", days, rows_a_day))
    with ovate.start("export", "d", "-o", "-", "--threads", 1) as reader:
        # The pipe fills, so the reader is still at work.
        lines = [reader.stdout.readline()]
        ovate.run(kill_spec("d", markAsUnused=True))
        assert not list(ovate.home.glob("segments/d/*"))
        lines += reader.stdout.readlines()
        message = reader.stderr.read()
    if reader.returncode == 0:
        assert len(lines) == len(days) * rows_a_day
    else:
        assert reader.returncode == 1
        assert "cannot read the segment d_2024-01-" in message
