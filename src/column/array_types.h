#pragma once

#include "column/column_type.h"

// Arrays hold longs, doubles or strings. Any other type is its own item and its own array.

namespace ovate {

inline ColumnType::Kind item_type(ColumnType::Kind type) {
  using Kind = ColumnType::Kind;
  if (type == Kind::LongArray) return Kind::Long;
  if (type == Kind::DoubleArray || type == Kind::Float) return Kind::Double;
  return type == Kind::StringArray ? Kind::String : type;
}

inline ColumnType::Kind array_type(ColumnType::Kind type) {
  using Kind = ColumnType::Kind;
  if (type == Kind::Long) return Kind::LongArray;
  if (type == Kind::Double || type == Kind::Float) return Kind::DoubleArray;
  return type == Kind::String ? Kind::StringArray : type;
}

}  // namespace ovate
