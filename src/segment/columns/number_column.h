#pragma once

#include "segment/columns/column_format.h"
#include "segment/encoding/numbers.h"

// "longV2", "floatV2" and "doubleV2":
//
//     size:be32 numbers  (size:be32 bitmap of null rows, if there are any)
//
// The older "long", "float" and "double" are just the numbers.
namespace ovate::encoding {

void write_number_column(const ColumnOutput& output, const Column& column, Compression compression);
/// nullptr for a column of another format.
DecoderPtr open_number_column(const ColumnInput& input);
/// Numbers of a given kind that lie wherever a format keeps them.
DecoderPtr open_numbers(const ColumnInput& input, ColumnType::Kind kind, ByteReader numbers,
                        std::string_view null_bitmap);

}  // namespace ovate::encoding
