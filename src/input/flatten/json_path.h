#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/value.h"

namespace ovate {

/// A parsed JSONPath.
struct JsonPath {
  /// Something computed from the value at hand, `@`, and the document, `$`. Nothing stands for a missing path.
  using Operand = std::function<std::optional<Value>(const Value& current, const Value& root)>;
  using Condition = std::function<bool(const Value& current, const Value& root)>;

  struct Step {
    enum class Kind : std::uint8_t { Keys, Wildcard, Indexes, Slice, Filter, Descendants };

    Kind kind = Kind::Keys;
    std::vector<std::string> keys;
    /// For a slice, its two bounds. Negative ones count from the end.
    std::vector<std::int64_t> indexes;
    Condition condition;
  };
  enum class Function : std::uint8_t { None, Length, Min, Max, Sum, Average, Deviation, Concat, Append };

  std::vector<Step> steps;
  Function function = Function::None;
  std::vector<Operand> arguments;

  /// The one match of a path that can have only one, or else an array of the matches.
  std::optional<Value> evaluate(const Value& current, const Value& root) const;
};

enum class PathOperator : std::uint8_t {
  Equal,
  NotEqual,
  Identical,
  NotIdentical,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  In,
  NotIn,
  Contains,
  SubsetOf,
  AnyOf,
  NoneOf,
  Size,
  Empty,
};

/// A comparison in a filter.
bool holds(const Value& left, PathOperator comparison, const Value& right);

}  // namespace ovate
