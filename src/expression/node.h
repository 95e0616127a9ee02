#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expression/expression.h"
#include "expression/function.h"

namespace ovate {

/// A part of a parsed expression.
struct Node {
  enum class Kind : std::uint8_t { Constant, Field, Parameter, Call };

  Kind kind = Kind::Constant;
  Value constant;
  /// A constant's type, which a null or an empty array may have without showing it.
  std::optional<ColumnType::Kind> type;
  /// A field's place among the expression's, or a parameter's among those of the lambdas around it, outermost first.
  /// For a call with a lambda, the place of its first parameter.
  std::size_t slot = 0;

  const Function* function = nullptr;
  std::vector<Node> arguments;
  /// The body of the call's lambda, if it has one.
  std::vector<Node> lambda;
  /// Set where the function prepares, and the arguments after the first are constant.
  std::optional<Prepared> prepared;

  /// The slots of the fields that are read in or below this node, ascending.
  std::vector<std::size_t> fields;
  std::size_t height = 1;
};

/// Appends the names of the fields that it meets to `fields`. Throws BadRequest.
Node parse_node(std::string_view source, std::vector<std::string>& fields);
/// Checks a call's arguments, prepares it, and makes a constant of it if it is one. Throws Error.
Node settle_call(Node call);

/// For one row. `fields` is by slot. Throws Error.
Value evaluate_row(const Node& node, std::span<const Value* const> fields);

/// For all rows, whose fields are as ColumnArguments asks. Every branch of a conditional is evaluated, so a row that
/// fails somewhere is only doubtful: evaluate_row has the last word on it.
ColumnPtr evaluate_rows(const Node& node, const ColumnArguments& fields);

/// `fields` is by slot.
std::optional<ColumnType::Kind> infer_type(const Node& node, std::span<const std::optional<ColumnType::Kind>> fields);

}  // namespace ovate
