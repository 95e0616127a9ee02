#pragma once

#include "segment/columns/column_format.h"

// The columns of first and last aggregators. In memory a pair is
//
//     time:le64  is_null:u8  (value: a little-endian number, or UTF-8 to the end)
//
// Stored, it is a cell, and a null pair is an empty one:
//
//     3  flags:u8  0 0  base:le64  size:le32 stream of le64 offsets  size:le32 stream of cells
//     stream:  size:le32  start:le32 * (blocks + 1)  size:le32  LZ4 blocks
//     cell:    time-base:le64, or le32 under flag 128  is_null:u8 (number), or length:le32 text
//
// A length of 0 means null, and -1 the empty string. By default Druid keeps pairs of strings in an older form that
// turns the empty string into null: an indexed list of time:be64 length:be32 text.
namespace ovate::encoding {

ByteWriter write_pairs(std::span<const Value> pairs, std::string_view complex_name);
DecoderPtr open_pairs(const ColumnInput& input, std::string_view complex_name);

}  // namespace ovate::encoding
