"""Tasks whose rows all carry a tag, so that a test can tell whose rows a datasource shows."""

from collections import Counter

from tests.support.program import index_spec

APPEND = {"appendToExisting": True}


def tagged_spec(tag, days, rows_a_day=2, **options):
    rows = [{"t": f"2024-01-{day:02}", "tag": tag, "day": day, "n": n} for day in days for n in range(rows_a_day)]
    return index_spec(
        "d", rows, dimensionsSpec={"dimensions": ["tag", {"type": "long", "name": "day"}, "n"]}, **options
    )


def shown(ovate, *arguments):
    """How many rows each tag has on each day."""
    return Counter((row["tag"], row["day"]) for row in ovate.rows("d", *arguments))


def tags(ovate, *arguments):
    return sorted({tag for tag, _ in shown(ovate, *arguments)})


def stray_files(ovate):
    """Whatever lies in the home's deep storage and belongs to no segment in its catalog."""
    segments = ovate.json("ls", "d", "--all")
    folders = [ovate.home / segment["loadSpec"]["path"] for segment in segments if "path" in segment["loadSpec"]]
    needed = {path for folder in folders for path in (folder, *folder.parents, *folder.iterdir())}
    return [path for path in (ovate.home.resolve() / "segments/d").rglob("*") if path not in needed]
