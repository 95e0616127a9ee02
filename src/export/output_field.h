#pragma once

#include <span>
#include <string>
#include <vector>

#include "column/batch.h"
#include "column/column_type.h"

namespace ovate {

/// A column on its way out to Arrow.
///
///     LONG, FLOAT, DOUBLE, STRING    int64, float32, float64, utf8
///     is_time                        timestamp[ms, UTC]
///     is_multi_value, ARRAY<T>       list<T>
///     COMPLEX<json>                  utf8 that holds JSON
///     any other COMPLEX              binary
struct OutputField {
  std::string name;
  ColumnType type;
  /// For a LONG that holds milliseconds since 1970.
  bool is_time = false;
  /// For a STRING of which some rows may have several values.
  bool is_multi_value = false;
  /// For a single-value STRING: dictionary<int32, utf8> in place of utf8, which a Parquet writer takes much faster.
  bool as_dictionary = false;
};

}  // namespace ovate
