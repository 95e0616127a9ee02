"""Compressed text gives the rows of the plain file, and damage never gives fewer."""

import bz2
import gzip
import io
import lzma
import random
import struct
import tarfile
import zipfile

import pyarrow as pa
import pytest

from tests.support.program import index_spec

ROWS = 12_000
RANDOM = random.Random(1)
# More than one block, with line breaks inside quotes wherever a block may end.
TEXT = b"t,n,note\n" + b"".join(
    b'2024-03-07,%d,"%x\n%s"\n' % (n, RANDOM.getrandbits(64), b"x" * 20) for n in range(ROWS)
)
CSV = {"type": "csv", "findColumnsFromHeader": True}
CRC_TABLE = list(range(256))
for _ in range(8):
    CRC_TABLE = [crc >> 1 ^ (0x82F63B78 if crc & 1 else 0) for crc in CRC_TABLE]


def pieces(data):
    return [data[start : start + 65536] for start in range(0, len(data), 65536)]


def framed_snappy(data):
    out = b"\xff\x06\x00\x00sNaPpY"
    for piece in pieces(data):
        crc = 0xFFFFFFFF
        for byte in piece:
            crc = CRC_TABLE[(crc ^ byte) & 0xFF] ^ crc >> 8
        crc ^= 0xFFFFFFFF
        chunk = struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF) + pa.compress(
            piece, "snappy", True
        )
        out += struct.pack("<I", len(chunk) << 8) + chunk
    return out


def hadoop_snappy(data):
    blocks = [(piece, pa.compress(piece, "snappy", True)) for piece in pieces(data)]
    return b"".join(struct.pack(">II", len(piece), len(block)) + block for piece, block in blocks)


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def in_two_members(compress):
    return lambda data: compress(data[:1001]) + compress(data[1001:])


CODECS = {
    "gz": in_two_members(gzip.compress),
    "bz2": in_two_members(bz2.compress),
    "xz": in_two_members(lambda data: lzma.compress(data, preset=0)),
    "zst": in_two_members(lambda data: pa.compress(data, "zstd", True)),
    "sz": framed_snappy,
    "snappy": hadoop_snappy,
    "zip": lambda data: zipped({"a/": b"", "a/.rows.csv": data, "__MACOSX/._rows.csv": b"\0\5"}),
}


def run_on(ovate, name, data, status=0):
    (ovate.folder / name).write_bytes(data)
    spec = index_spec(
        "rows",
        {"type": "local", "files": [name]},
        CSV,
        dimensionsSpec={"dimensions": ["none"]},
        metricsSpec=[{"type": "count", "name": "rows"}, {"type": "longSum", "name": "n", "fieldName": "n"}],
        granularitySpec={"rollup": True},
        tuning={"maxParseExceptions": 100},
    )
    return ovate.run(spec, status=status)


@pytest.mark.parametrize("suffix", CODECS)
def test_every_row_is_read_and_a_truncated_file_fails(ovate, suffix):
    name, data = f"rows.csv.{suffix}", CODECS[suffix](TEXT)
    for size in (len(data) // 2, len(data) - 1):
        message = run_on(ovate, name, data[:size], status=1).stderr
        assert name in message
        assert "truncated" in message
    run_on(ovate, name, data)
    assert [(row["rows"], row["n"]) for row in ovate.rows("rows")] == [(ROWS, sum(range(ROWS)))]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "sz", "zip"])
def test_a_changed_bit_fails(ovate, suffix):
    data = bytearray(CODECS[suffix](TEXT[:100_000]))
    data[len(data) // 2] ^= 4
    assert f"rows.{suffix}" in run_on(ovate, f"rows.{suffix}", data, status=1).stderr


def test_each_file_of_a_zip_has_its_own_header_and_lines(ovate):
    members = {"a.csv": b"t,n\n2024-03-07,1\n", "empty.csv": b"", "b.csv.gz": gzip.compress(b"n,t\n2,2024-03-07\n")}
    run_on(ovate, "rows.zip", zipped(members))
    assert [row["n"] for row in ovate.rows("rows")] == [3]
    message = run_on(ovate, "rows.zip", zipped(members | {"c.csv": b"t,n\n\n\xff\n"}), status=1).stderr
    assert "rows.zip!c.csv, line 3" in message


def test_other_containers_are_named(ovate):
    assert "Excel" in run_on(ovate, "book.xlsx", zipped({"xl/workbook.xml": b"<x/>"}), status=1).stderr
    with tarfile.open(ovate.folder / "made.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("rows.csv"))
    assert "tar archive" in run_on(ovate, "rows.tgz", (ovate.folder / "made.tgz").read_bytes(), status=1).stderr


def test_a_bomb_is_refused(ovate):
    endless_line = pa.compress(b"x" * 2**24, "zstd", True) * 4096
    assert "limit" in run_on(ovate, "bomb.zst", pa.compress(TEXT, "zstd", True) + endless_line, status=1).stderr
