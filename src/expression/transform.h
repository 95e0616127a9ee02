#pragma once

#include <memory>
#include <string>
#include <vector>

#include "column/batch.h"

namespace ovate {

class Expression;
class Filter;

/// Druid's transformSpec. Immutable and thread-safe.
struct TransformSpec {
  struct Transform {
    std::string name;
    std::shared_ptr<const Expression> expression;
  };

  std::vector<Transform> transforms;
  std::shared_ptr<const Filter> filter;

  /// The fields that the transforms and the filter read.
  std::vector<std::string> required_fields() const;
  /// `fields`, which hold the parsed time as __time, with each transform's result set. Transforms see only the input,
  /// never each other. A row on which one fails is reported, and gets null.
  Batch apply(const Batch& fields, BadValues& failures) const;
  /// The ascending rows of a transformed batch for which the filter is true. There must be a filter.
  Buffer<std::uint32_t> passing_rows(const Batch& transformed) const;
};

}  // namespace ovate
