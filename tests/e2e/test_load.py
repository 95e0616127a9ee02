"""`ovate load` finds what a spec would say, and asks where the files leave a real choice."""

import datetime
import gzip
import json

import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet
import pytest

MARCH_13 = "2024-03-13T00:00:00.000Z"
CLEAN_ROWS = [
    {"__time": MARCH_13, "id": "007", "city": "Oslo", "n": 1, "price": 1.5},
    {"__time": MARCH_13, "id": "12", "city": "Lima, Peru", "n": None, "price": 1200.0},
]
SAME_TABLE = {
    "clean": 'day,id,city,n,price\n2024-03-13,007,Oslo,1,1.5\n2024-03-13,12,"Lima, Peru",,1200\n',
    "spreadsheet": "\ufeffSales,,,,\r\nBy,Ann,,,\r\n,,,,\r\nday,id,city,n,price\r\n"
    '3/13/2024,007,Oslo,1,1.50\r\n3/13/2024,12,"Lima, Peru",NA,"1,200.00"\r\n,,,,\r\n',
    "european": "day;id;city;n;price;\n13.03.2024;007;Oslo;1;1,5;\n13.03.2024;12;Lima, Peru;;1.200,00;\n",
    "tabs": "day\tid\tcity\tn\tprice\n20240313\t007\tOslo\t1\t1.5\n20240313\t12\tLima, Peru\t\\N\t1.2e3\n",
    "padded": " day | id | city | n | price\n13 Mar 2024|007|Oslo| 1 | 1.5\n13 Mar 2024|12|Lima, Peru| | 1200\n",
    "json": '{"ts":1710288000,"id":"007","city":"Oslo","n":1,"price":1.5}\n'
    '{"ts":1710288000,"id":"12","city":"Lima, Peru","price":1200}',
    "array": json.dumps(CLEAN_ROWS, indent=2),
}


def load(ovate, content, *arguments, status=0):
    (ovate.folder / "data").write_bytes(content if isinstance(content, bytes) else content.encode())
    return ovate("load", "data", "--datasource", "d", *arguments, status=status)


def schema_for(ovate, content, *arguments):
    return json.loads(load(ovate, content, "--print-spec", *arguments).stdout)["spec"]["dataSchema"]


def types_for(ovate, content):
    dimensions = schema_for(ovate, content, "--no-time-column")["dimensionsSpec"]["dimensions"]
    return dict((d, "string") if isinstance(d, str) else (d["name"], d["type"]) for d in dimensions)


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_of_a_table_gives_the_same_rows(ovate, form):
    load(ovate, SAME_TABLE[form])
    assert ovate.rows("d") == CLEAN_ROWS


def test_says_what_it_chose_and_the_printed_spec_does_the_same(ovate):
    printed = load(ovate, gzip.compress(SAME_TABLE["european"].encode()), "--print-spec")
    for choice in ("semicolons", "day, in the format dd.MM.yyyy", "id (string)", "price has decimal commas"):
        assert choice in printed.stderr
    assert not ovate.home.exists()
    ovate.run(json.loads(printed.stdout))
    assert ovate.rows("d") == CLEAN_ROWS


def test_identifiers_stay_text(ovate):
    columns = {
        "zip": (["10115", "01067"], "string"),
        "phone": (["+4930123", "+4930124"], "string"),
        "serial": (["18446744073709551617", "1"], "string"),
        "code": (["12E45", "13E01"], "string"),
        "big_or_fraction": (["9007199254740993", "0.5"], "string"),
        "empty": (["", ""], "string"),
        "big": (["9007199254740993", "-1"], "long"),
        "zero": (["0", "NULL"], "long"),
    }
    lines = [";".join(columns), *(";".join(values[row] for values, _ in columns.values()) for row in (0, 1))]
    assert types_for(ovate, "\n".join(lines)) == {name: kind for name, (_, kind) in columns.items()}


def test_says_why_a_column_of_numbers_stays_text(ovate):
    said = load(ovate, "t;n\n2024-03-13;1\n2024-03-13;#DIV/0!\n2024-03-13;3\n", "--print-spec").stderr
    assert 'n stays text, for values such as "#DIV/0!"' in said


def test_one_column_tells_what_the_points_and_commas_of_another_mean(ovate):
    load(ovate, "t;a;b;c\n2024-03-13;1.200;1,200;0,5\n")
    load(ovate, "t;a;b;c\n2024-03-14;1,200;1.200;0.5\n")
    assert [(row["a"], row["b"], row["c"]) for row in ovate.rows("d")] == [(1200, 1.2, 0.5)] * 2
    assert "a stays text" in load(ovate, "t;a\n2024-03-13;1,200\n", "--print-spec").stderr


def test_the_last_row_of_a_long_file_counts(ovate):
    content = "when,id,n\n" + "01/02/2024,12,3\n" * 60_000 + "13/02/2024,007,0.5\n"
    schema = schema_for(ovate, content)
    assert schema["timestampSpec"] == {"column": "when", "format": "dd/MM/yyyy"}
    assert schema["dimensionsSpec"]["dimensions"] == ["id", {"type": "double", "name": "n"}]


def test_day_and_month_are_never_guessed(ovate):
    content = "when,n\n01/02/2024,1\n03/04/2024,2\n"
    message = load(ovate, content, status=2).stderr
    for words in ("MM/dd/yyyy", "dd/MM/yyyy", "--time-format"):
        assert words in message
    load(ovate, content, "--time-format", "dd/MM/yyyy")
    assert [row["__time"][:10] for row in ovate.rows("d")] == ["2024-02-01", "2024-04-03"]


def test_asks_for_the_time_column_only_where_there_is_a_choice(ovate):
    assert '"ordered", "shipped"' in load(ovate, "ordered,shipped\n2024-03-01,2024-03-02\n", status=2).stderr
    assert (
        schema_for(ovate, "ordered,Shipped\n2024-03-01,2024-03-02\n", "--time-column", "shipped")["timestampSpec"][
            "column"
        ]
        == "Shipped"
    )
    with_gaps = "deleted,made,account\n,2024-03-01,1710288000\n2024-03-05,2024-03-02,1710288001\n"
    assert schema_for(ovate, with_gaps)["timestampSpec"]["column"] == "made"
    assert "--no-time-column" in load(ovate, "a,b\nx,1\n", status=2).stderr
    assert '"a", "b"' in load(ovate, "a,b\nx,1\n", "--time-column", "c", status=2).stderr
    load(ovate, "a,b\nx,1\n", "--no-time-column")
    assert ovate.rows("d") == [{"__time": "1970-01-01T00:00:00.000Z", "a": "x", "b": 1}]


def test_a_bad_time_fails_with_its_line(ovate):
    content = "t,n\n2024-03-01,1\nsoon,2\n2024-03-02,3\n"
    assert "data, line 3" in load(ovate, content, status=1).stderr
    load(ovate, content, "--max-parse-exceptions", "1")
    assert [row["n"] for row in ovate.rows("d")] == [1, 3]


def test_a_file_with_no_header_loses_no_row(ovate):
    assert "no header" in load(ovate, "2024-03-13,a,n/a\n2024-03-13,b,2\n2024-03-13,c,3\n").stderr
    assert [row["column_2"] for row in ovate.rows("d")] == ["a", "b", "c"]


def test_nested_json_is_kept(ovate):
    row = {"t": MARCH_13, "user": {"id": 1}, "tags": ["a"], "ok": True}
    load(ovate, json.dumps(row))
    assert ovate.rows("d") == [{"__time": MARCH_13, "user": {"id": 1}, "tags": ["a"], "ok": "true"}]


def test_a_folder_may_hold_different_headers_but_one_format(ovate):
    folder = ovate.folder / "in"
    folder.mkdir()
    (folder / "a.csv").write_text("Sales\nt,n\n2024-03-13,1\n")
    (folder / "b.csv").write_text("N,T,extra\n2,2024-03-14,x\n")
    ovate("load", "in", "--datasource", "d")
    assert [(row["n"], row["extra"]) for row in ovate.rows("d")] == [(1, None), (2, "x")]
    (folder / "c.json").write_text('{"t":"2024-03-13"}')
    assert "c.json is JSON" in ovate("load", "in", "--datasource", "d", status=2).stderr


def test_appends_unless_asked_and_replaces_no_day_beyond_the_files(ovate):
    load(ovate, "t,n\n2020-01-01,1\n2020-01-02,2\n2024-03-13,3\n")
    load(ovate, "t,n\n2024-03-13,4\n")
    load(ovate, "t,n\n2020-01-02,5\n", "--replace")
    assert sorted(row["n"] for row in ovate.rows("d")) == [1, 3, 4, 5]
    load(ovate, "t,n\n2020-01-02,6\n2021-06-01,7\n", "--replace", status=1)
    assert sorted(row["n"] for row in ovate.rows("d")) == [1, 3, 4, 5]


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.orc.write_table, pa.feather.write_feather])
def test_binary_files_keep_their_declared_types(ovate, write):
    table = pa.table({"at": [datetime.datetime(2024, 3, 13)], "id": ["007"], "n": [1], "x": [0.5], "tags": [["a"]]})
    write(table, ovate.folder / "data")
    ovate("load", "data", "--datasource", "d")
    assert ovate.rows("d") == [{"__time": MARCH_13, "id": "007", "n": 1, "x": 0.5, "tags": ["a"]}]
