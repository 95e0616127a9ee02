#pragma once

#include "segment/encoding/bytes.h"
#include "segment/row_set.h"

// The portable Roaring format, little-endian. Rows that share their upper 16 bits, the key, share a container:
//
//     12346:u32  count:u32                 (key:u16 size-1:u16) * count  start:u32 * count                 containers
//     12347:u16  count-1:u16  is_run:bits  (key:u16 size-1:u16) * count  start:u32 * count, if count >= 4  containers
//
// A container is a list of up to 4096 rows, or 65536 bits, or runs:u16 (first:u16 length-1:u16) * runs.
namespace ovate::encoding {

/// Appends the bytes that Druid writes for these rows, which ascend and are at least one. No library is used, because
/// a column may have millions of bitmaps, and CRoaring allocates several times for each.
void append_roaring(std::span<const std::uint32_t> rows, Buffer<char>& out);
void read_roaring(std::string_view bitmap, RowSet& rows);

}  // namespace ovate::encoding
