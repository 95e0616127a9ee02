#pragma once

#include "segment/columns/column_format.h"

// "nestedCommonFormat", for auto and json dimensions. The main part is
//
//     0  length:vbyte name  (types:u8, for a variant)  (list of paths  types:u8 * paths, for nested data)
//
// and the values decide which other parts there are:
//
//     strings            __stringDictionary  __encodedColumn  __valueIndexes
//     longs, doubles     __longDictionary  __longColumn, or the same for doubles  __encodedColumn  __valueIndexes
//     arrays, variants   four dictionaries  __encodedColumn  __valueIndexes  __arrayElementDictionary
//     __arrayElementIndexes nested data        four dictionaries  __raw  (__nullIndex)  __field_0 ...
//
// Ids count through the four dictionaries: null and strings, longs, doubles, and arrays of ids. A field holds what
// lies at one path, as ids into a list of such ids:
//
//     0 or 2  0:be32  list of ids  longs:le32 doubles:le32  (numbers)  ids  bitmap index  (items' ids  their bitmap
//     index)
namespace ovate::encoding {

void write_automatic_column(const ColumnOutput& output, const Column& column);
DecoderPtr open_automatic_column(const ColumnInput& input);

}  // namespace ovate::encoding
