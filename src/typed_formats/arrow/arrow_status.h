#pragma once

#include <arrow/result.h>

#include <utility>

#include "base/error.h"

namespace ovate {

/// Turns Arrow's failures into Errors.
inline void check(const arrow::Status& status) {
  if (!status.ok()) throw Error(status.message());
}

template <class T>
T unwrap(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace ovate
