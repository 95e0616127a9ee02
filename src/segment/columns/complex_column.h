#pragma once

#include "segment/columns/column_format.h"

// "complex" holds the bytes that an aggregator gives, with none for null. It is an indexed list, or, if compressed,
//
//     127 0  size:be32 JSON
//
// with blobs in NAME.__complexColumn, and the bitmap of null rows in NAME.__nullIndex.
namespace ovate::encoding {

void write_complex_column(const ColumnOutput& output, const Column& column);
DecoderPtr open_complex_column(const ColumnInput& input);

}  // namespace ovate::encoding
