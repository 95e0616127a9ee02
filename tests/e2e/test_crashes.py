"""Whatever happens to a task, readers see all of the old data or all of the new, and the next run needs no repair."""

import ctypes
import errno
import os
import random
import resource
import shutil
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.program import compact_spec, index_spec, kill_spec
from tests.support.tagged_rows import APPEND, shown, stray_files, tagged_spec, tags

TASKS = ["overwrite", "append", "compact", "kill"]


def state(ovate):
    return shown(ovate), [(segment["interval"], segment["state"]) for segment in ovate.json("ls", "d", "--all")]


@dataclass
class Trial:
    """A task, a copy of the home that it starts from, and the states before and after it."""

    spec: Path
    template: Path
    old: tuple
    new: tuple
    calls: list
    seconds: float


def prepare(ovate, disk, task, days=(1, 2), rows_a_day=2):
    for tag, io in [("unused", None), ("old", None), ("more", APPEND)]:
        ovate.run(tagged_spec(tag, days, rows_a_day, io=io))
    template = shutil.copytree(ovate.home, ovate.folder / "template")
    old = state(ovate)
    specs = {
        "overwrite": tagged_spec("new", days, rows_a_day),
        "append": tagged_spec("new", days, rows_a_day, io=APPEND),
        "compact": compact_spec("d"),
        "kill": kill_spec("d"),
    }
    spec = ovate.write_json("trial.json", specs[task] | {"id": "trial"})
    start = time.monotonic()
    ovate("run", spec)
    seconds = time.monotonic() - start
    disk.restore(template)
    ovate("run", spec, env=disk.environment())
    trial = Trial(spec, template, old, state(ovate), disk.calls(), seconds)
    assert trial.new != trial.old
    return trial


def check_recovery(ovate, trial):
    """Returns whether the task took effect."""
    found = state(ovate)
    assert found in (trial.old, trial.new)
    ovate.run(tagged_spec("next", [28]))
    ovate("verify")
    assert stray_files(ovate) == []
    return found == trial.new


def chosen_calls(calls, long_run, seed):
    numbers = range(1, len(calls) + 1)
    print(f"{len(calls)} calls")
    return numbers if long_run else random.Random(seed).sample(numbers, 2)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("power_cut", [False, True])
def test_a_crash_before_each_write(ovate, disk, task, power_cut, long_run):
    trial = prepare(ovate, disk, task)
    for number in chosen_calls(trial.calls, long_run, f"{task} {power_cut}"):
        disk.restore(trial.template)
        ovate("run", trial.spec, env=disk.environment("kill", number), status=-signal.SIGKILL)
        if power_cut:
            disk.cut_power()
        took_effect = check_recovery(ovate, trial)
        statuses = [record["status"] for record in ovate.json("ls", "--tasks") if record["id"] == "trial"]
        assert task == "kill" or (statuses == ["SUCCESS"]) == took_effect


@pytest.mark.parametrize("chunks", [2, 200])
def test_an_acknowledged_task_survives_a_power_cut(ovate, disk, chunks):
    """From an empty disk. Few segments are synced one by one, and many all at once."""
    rows = [{"t": 1_700_000_000_000 + day * 86_400_000} for day in range(chunks)] + [{"t": "soon"}]
    ovate.run(index_spec("d", rows), "--max-parse-exceptions", 1, env=disk.environment())
    syncs = [call.split()[0] for call in disk.calls() if "sync" in call.split()[0]]
    disk.cut_power()
    assert ovate.json("verify")["segments"] == chunks
    assert "soon" in next(ovate.home.glob("rejects/*")).read_text()
    assert ("syncfs" in syncs) == (chunks > 100)
    assert len(syncs) < 600


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("fault", "cause"), [("once", errno.EIO), ("onward", errno.ENOSPC)])
def test_a_failure_of_each_write(ovate, disk, task, fault, cause, long_run):
    trial = prepare(ovate, disk, task)
    for number in chosen_calls(trial.calls, long_run, f"{task} {fault}"):
        disk.restore(trial.template)
        result = ovate("run", trial.spec, env=disk.environment(fault, number, cause), status=None)
        took_effect = check_recovery(ovate, trial)
        if result.returncode == 0:
            assert took_effect
            continue
        assert result.returncode == 1
        assert str(disk.root) in result.stderr
        assert any(words in result.stderr for words in [os.strerror(cause), "disk is full", "disk I/O error"])
        assert not took_effect or task == "kill" or "are published" in result.stderr


@pytest.mark.parametrize("task", TASKS)
def test_kill_9_at_seeded_moments(ovate, disk, task, long_run):
    trial = prepare(ovate, disk, task, days=range(1, 11), rows_a_day=200)
    moments = random.Random(task)
    took_effect = []
    for _ in range(50 if long_run else 2):
        disk.restore(trial.template)
        with ovate.start("run", trial.spec) as process:
            time.sleep(moments.uniform(0.3, 1.1) * trial.seconds)
            process.kill()
        took_effect.append(check_recovery(ovate, trial))
    print(f"{sum(took_effect)} of {len(took_effect)} took effect")


def test_the_files_of_a_live_task_are_never_cleared(ovate, disk):
    spec = ovate.write_json("slow.json", tagged_spec("slow", [1, 2]))
    with ovate.start("run", spec, env=disk.environment("hold", "fdatasync")) as slow:
        disk.wait_until_held("fdatasync")
        ovate.run(tagged_spec("quick", [3]))
        ovate.run(kill_spec("d"))
        assert ovate.json("ls", "--tasks")[-1]["status"] == "RUNNING"
        disk.release()
        slow.communicate()
    assert slow.returncode == 0
    assert tags(ovate) == ["quick", "slow"]
    ovate("verify")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_stops_a_task_and_leaves_nothing(ovate, stop, long_run):
    ovate.run(tagged_spec("old", [1]))
    file = ovate.folder / "in.csv"
    file.write_text("".join(f"2024-01-01,{n}\n" for n in range(100_000)))
    source = {"type": "combining", "delegates": [{"type": "local", "files": [str(file)]}] * 2000}
    spec = index_spec(
        "d",
        source,
        {"type": "csv", "columns": ["t", "n"]},
        tuning={"partitionsSpec": {"type": "dynamic", "maxRowsPerSegment": 100_000, "maxTotalRows": 100_000}},
    )
    with ovate.start("run", ovate.write_json("endless.json", spec)) as process:
        while len(list(ovate.home.glob("segments/d/*/*/*"))) < 3:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(stop)
        start = time.monotonic()
        assert "interrupted" in process.communicate()[1]
    seconds = time.monotonic() - start
    print(f"stopped in {seconds:.3f} s")
    assert seconds < (1 if long_run else 30)
    assert process.returncode == 1
    assert tags(ovate) == ["old"]
    assert stray_files(ovate) == []


def test_a_limit_on_file_sizes_is_an_error_like_a_full_disk(ovate):
    ovate.run(tagged_spec("old", [1]))
    limit = 400_000
    generator = random.Random(1)
    (ovate.folder / "in.csv").write_text("".join(f"2024-01-01,{generator.randbytes(50).hex()}\n" for _ in range(9000)))
    spec = index_spec("d", {"type": "local", "files": ["in.csv"]}, {"type": "csv", "columns": ["t", "n"]})
    result = ovate.run(spec, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "00000.smoosh: File too large" in result.stderr
    assert tags(ovate) == ["old"]
    assert stray_files(ovate) == []


@pytest.mark.parametrize("folder", [".", "segments"])
def test_a_read_only_folder_is_named_and_can_still_be_read(ovate, folder):
    ovate.run(tagged_spec("old", [1]))
    locked = [ovate.home / folder, *(ovate.home / folder).rglob("*")]
    for path in locked:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        result = ovate.run(tagged_spec("new", [1]), status=1, preexec_fn=obey_permissions)
        assert str(ovate.home.resolve()) in result.stderr
        assert "Permission denied" in result.stderr
        assert '"old"' in ovate("export", "d", "-o", "-", preexec_fn=obey_permissions).stdout
    finally:
        for path in locked:
            path.chmod(path.stat().st_mode | 0o200)


def obey_permissions():
    """Makes the child of a test that runs as root give up its right to write everywhere."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0
