#pragma once

#include "input/text/json_columns.h"
#include "input/text/json_scalar.h"

namespace ovate {

/// Reads the object that begins at `brace`, if it is valid JSON and holds only scalars and lists of strings, into the
/// current row. Returns its end, or else nullptr, and the row must then be dropped. It expects each key to follow the
/// one that it followed last, and so mostly compares 32 bytes in place of parsing and hashing a key. That makes it
/// about twice as fast as simdjson, which reads all other rows.
const char* read_flat_json_row(const char* brace, bool may_span_lines, JsonScalars& scalars, JsonColumns& columns);

}  // namespace ovate
