#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "column/batch.h"
#include "column/column_type.h"

namespace ovate {

class Expression;
using ExpressionPtr = std::shared_ptr<const Expression>;

/// A column's type, or nothing for a column that is missing or varies.
using TypeLookup = std::function<std::optional<ColumnType>(const std::string& name)>;

/// An expression of Druid's native language. Immutable and thread-safe.
class Expression {
 public:
  /// Throws BadRequest, naming the position and the cause.
  static ExpressionPtr parse(std::string_view source);
  ~Expression();

  const std::string& source() const { return source_; }
  /// The columns that it reads, each once.
  const std::vector<std::string>& required_fields() const { return fields_; }
  /// Whether it is nothing but the name of its one required field.
  bool is_identifier() const;
  /// Whether some function takes a field as an array, and not value by value.
  bool takes_arrays() const;
  /// The type of its result, where the types of its inputs settle that.
  std::optional<ColumnType> output_type(const TypeLookup& type_of) const;

  /// As a query evaluates it. An expression that takes a multi-value column as one string runs for each of a row's
  /// values, and gives an array. Throws BadRequest if it fails for a row.
  ColumnPtr evaluate(const Batch& batch) const;
  /// As ingestion evaluates it. A row for which it fails gets null, and is reported under `name`.
  ColumnPtr evaluate_input(const Batch& fields, std::string_view name, BadValues& failures) const;

 private:
  struct Tree;
  Expression();

  std::string source_;
  std::vector<std::string> fields_;
  std::unique_ptr<Tree> tree_;
};

/// A column as a query reads it when it asks for `type`, as an outputType does. What does not convert becomes null.
/// A number type gives its NumberColumn, and STRING a StringColumn, multi-value where there were arrays.
ColumnPtr cast_column(const ColumnPtr& column, const ColumnType& type);

}  // namespace ovate
