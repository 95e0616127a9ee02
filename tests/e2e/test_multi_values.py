"""Lists of strings give the same rows from each format, however their items are staged."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.program import index_spec

HANDLING = {"ARRAY": list, "SORTED_ARRAY": sorted, "SORTED_SET": lambda items: sorted(set(items))}


def as_scanned(items):
    return items[0] if len(items) == 1 else items or None


@pytest.mark.parametrize("handling", HANDLING)
@pytest.mark.parametrize("kind", ["json", "parquet"])
@pytest.mark.parametrize("variety", [5, 100_000, 10**12], ids=["few", "wide ids", "dictionary closes"])
def test_lists_keep_their_items(ovate, kind, variety, handling):
    choices = random.Random(variety)
    lists = [[f"v{choices.randrange(variety)}" for _ in range(choices.randrange(12))] for _ in range(50_000)]
    rows = [{"t": number, "tags": items if number % 9 else None} for number, items in enumerate(lists)]
    file = ovate.folder / "rows"
    if kind == "json":
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        pq.write_table(pa.Table.from_pylist(rows), file, row_group_size=7_000)
    dimensions = {"dimensions": [{"type": "string", "name": "tags", "multiValueHandling": handling}]}
    source = {"type": "local", "files": [str(file)]}
    ovate.run(index_spec("d", source, {"type": kind}, dimensionsSpec=dimensions))
    scan = {"queryType": "scan", "dataSource": "d", "intervals": ["1970/1971"], "order": "ascending"}
    batches = json.loads(ovate("query", ovate.write_json("scan.json", scan)).stdout)
    found = [row["tags"] for batch in batches for row in batch["events"]]
    assert found == [as_scanned(HANDLING[handling](row["tags"] or [])) for row in rows]
