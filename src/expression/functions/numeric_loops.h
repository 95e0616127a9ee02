#pragma once

#include <optional>
#include <type_traits>

#include "expression/coercion.h"
#include "expression/expression.h"
#include "expression/function.h"

namespace ovate {

// A numeric rule is written once, as a type with a static `apply` for longs, doubles or both. These templates make of
// it a function of a row and a typed loop. A rule that has no answer for some numbers returns an optional: the row
// then fails with the rule's `kFailure`, or is null if it has none.

template <class T>
struct AnswerOf {
  using Type = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
};
template <class T>
struct AnswerOf<std::optional<T>> : AnswerOf<T> {};

template <class Rule>
concept CanFail = requires { Rule::kFailure; };

template <class Rule, class... Numbers>
Value apply_rule(Numbers... numbers) {
  using Answer = AnswerOf<decltype(Rule::apply(numbers...))>::Type;
  const std::optional<Answer> answer = Rule::apply(numbers...);
  if constexpr (CanFail<Rule>) {
    if (!answer) fail("{}", Rule::kFailure);
  }
  return answer ? Value(*answer) : Value();
}

/// 1 where either is. Empty if both are.
Buffer<std::uint8_t> either_null(const Buffer<std::uint8_t>& left, const Buffer<std::uint8_t>& right);

template <class Rule, class... T>
ColumnPtr loop_rule(const ColumnArguments& input, Buffer<std::uint8_t> nulls, const T*... numbers) {
  using Answer = AnswerOf<decltype(Rule::apply(*numbers...))>::Type;
  NumberColumn<Answer> results{Buffer<Answer>(input.rows), std::move(nulls)};
  Answer* values = results.values.data();
  for (std::size_t row = 0, rows = input.rows; row < rows; ++row) {
    if (const std::optional<Answer> answer = Rule::apply(numbers[row]...)) [[likely]] {
      values[row] = *answer;
    } else if (!results.is_null(row)) {
      results.set_null(row);
      if constexpr (CanFail<Rule>) input.doubtful_rows.push_back(static_cast<std::uint32_t>(row));
    }
  }
  for (std::size_t row = 0; row < results.nulls.size(); ++row) values[row] = results.nulls[row] != 0 ? 0 : values[row];
  return share(std::move(results));
}

template <class Rule>
Value unary_row(const Arguments& arguments) {
  const Value& value = arguments[0];
  if (value.is_long()) return apply_rule<Rule>(value.as_long());
  return value.is_double() ? apply_rule<Rule>(value.as_double()) : Value();
}

template <class Rule>
ColumnPtr unary_columns(const ColumnArguments& input) {
  if (const auto* longs = std::get_if<LongColumn>(input.columns[0].get())) {
    return loop_rule<Rule>(input, longs->nulls, longs->values.data());
  }
  const auto* doubles = std::get_if<DoubleColumn>(input.columns[0].get());
  return doubles != nullptr ? loop_rule<Rule>(input, doubles->nulls, doubles->values.data()) : nullptr;
}

/// Two longs stay longs. Anything else, even the text "7", is taken as doubles.
template <class Rule>
Value apply_to_numbers(const Value& left, const Value& right) {
  if (left.is_long() && right.is_long()) return apply_rule<Rule>(left.as_long(), right.as_long());
  if (left.is_number() && right.is_number()) return apply_rule<Rule>(left.as_double(), right.as_double());
  const Value x = to_number(left);
  const Value y = to_number(right);
  return x.is_null() || y.is_null() ? Value() : apply_rule<Rule>(x.as_double(), y.as_double());
}

/// Whether the two columns have one type of their own, so that all rows are taken as longs or all as doubles.
bool are_uniform_numbers(const ColumnArguments& input);

template <class Rule>
ColumnPtr binary_columns(const ColumnArguments& input) {
  if (!are_uniform_numbers(input)) return nullptr;
  const auto loop = [&](const auto& left, const auto& right) {
    return loop_rule<Rule>(input, either_null(left.nulls, right.nulls), left.values.data(), right.values.data());
  };
  const auto* left = std::get_if<LongColumn>(input.columns[0].get());
  const auto* right = std::get_if<LongColumn>(input.columns[1].get());
  if (left != nullptr && right != nullptr) return loop(*left, *right);
  return loop(std::get<DoubleColumn>(*cast_column(input.columns[0], {ColumnType::Kind::Double})),
              std::get<DoubleColumn>(*cast_column(input.columns[1], {ColumnType::Kind::Double})));
}

}  // namespace ovate
