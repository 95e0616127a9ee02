"""Avro container files put together by hand, so that a block may have any codec and any content."""

import io
import json

import fastavro

MARKER = b"m" * 16


def encoded(schema, value):
    fastavro.schemaless_writer(out := io.BytesIO(), schema, value)
    return out.getvalue()


def container(schema, codec, blocks):
    """Each block is a number of rows and its bytes as stored."""
    header = encoded({"type": "map", "values": "string"}, {"avro.schema": json.dumps(schema), "avro.codec": codec})
    body = b"".join(encoded("long", rows) + encoded("bytes", stored) + MARKER for rows, stored in blocks)
    return b"Obj\x01" + header + MARKER + body
