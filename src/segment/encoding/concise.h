#pragma once

#include "segment/encoding/bytes.h"
#include "segment/row_set.h"

// A Concise bitmap cuts the rows into groups of 31, and is a list of big-endian words:
//
//     1  bits:31                          one group
//     0  fill:1  flipped:5  groups-1:25   groups of equal bits, but for bit flipped-1 of the first
namespace ovate::encoding {

inline constexpr std::size_t kMaxConciseRows = std::size_t{31} << 25;

/// Appends the bytes that Druid writes for these rows, which ascend.
void append_concise(std::span<const std::uint32_t> rows, Buffer<char>& out);
void read_concise(std::string_view bitmap, RowSet& rows);

}  // namespace ovate::encoding
