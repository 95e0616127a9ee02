#pragma once

#include "segment/columns/column_format.h"

// "stringDictionary":
//
//     version:u8  (flags:be32, from version 2)  dictionary  ids or lists of ids  (bitmap index)
//
// Version 0 has flat ids, 1 flat lists, 2 compressed ids or lists, and 3 flat ones with flags. A column of format
// "null" stores nothing but its descriptor.
namespace ovate::encoding {

/// Returns false if it wrote a column of format "null".
bool write_string_column(const ColumnOutput& output, const Column& column);
DecoderPtr open_string_column(const ColumnInput& input);
/// Single strings whose pieces lie in parts of their own.
DecoderPtr open_strings(const ColumnInput& input, ByteReader dictionary, ByteReader ids, ByteReader bitmaps);
DecoderPtr open_null_column(const ColumnInput& input);

/// The entries of a sorted table other than null.
std::span<const std::string_view> strings_of(const StringTable& table);
/// The column's ids in a dictionary that starts with null, whether or not its table does.
Buffer<std::uint32_t> ids_after_null(const StringColumn& column);

}  // namespace ovate::encoding
