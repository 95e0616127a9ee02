#pragma once

#include "base/value.h"
#include "segment/encoding/indexed.h"
#include "segment/index_spec.h"
#include "segment/row_set.h"

namespace ovate::encoding {

std::string_view bitmap_name(BitmapKind kind);
/// Druid's bitmapSerdeFactory.
Value bitmap_json(BitmapKind kind);
BitmapKind bitmap_of_json(const Value& json);

/// An indexed list with, for each id, the bitmap of the rows that hold it.
ByteWriter write_bitmap_index(std::span<const std::uint32_t> ids, std::size_t cardinality, BitmapKind kind);
/// The same, where row r holds ids[offsets[r]] up to ids[offsets[r + 1]]. With `empty_is_null`, a row of none holds 0.
ByteWriter write_bitmap_index(std::span<const std::uint32_t> ids, std::span<const std::uint32_t> offsets,
                              std::size_t cardinality, BitmapKind kind, bool empty_is_null);
/// The size and the bitmap of the rows whose flag is set, or nothing if there are none.
ByteWriter write_null_bitmap(std::span<const std::uint8_t> nulls, BitmapKind kind);

/// Adds the rows of one bitmap.
void read_bitmap(std::string_view bitmap, BitmapKind kind, RowSet& rows);

}  // namespace ovate::encoding
