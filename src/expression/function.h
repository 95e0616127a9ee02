#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "base/error.h"
#include "column/column.h"

namespace ovate {

/// What one row's result may come to, and the lambda calls that it may take.
inline constexpr std::size_t kMaxResultBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxLambdaCalls = 1'000'000;

/// Throws Error for a value that is nested too deeply.
std::size_t result_bytes(const Value& value, std::size_t depth = 0);

inline void check_result_bytes(double bytes) {
  if (bytes > kMaxResultBytes) fail("the result is larger than the limit of {} MiB", kMaxResultBytes >> 20);
}

/// The arguments of a call for one row. Each is evaluated when it is first asked for.
class Arguments {
 public:
  /// A null pointer stands for an argument that is not evaluated yet.
  explicit Arguments(std::span<const Value*> values) : values_(values) {}
  virtual ~Arguments() = default;

  std::size_t size() const { return values_.size(); }
  /// Null for one that was left out.
  const Value& operator[](std::size_t index) const {
    return index < size() && values_[index] != nullptr ? *values_[index] : evaluate(index);
  }
  /// Runs the call's lambda, which is not counted among the arguments.
  virtual Value call_lambda(std::span<const Value* const> parameters) const;

 protected:
  virtual const Value& evaluate(std::size_t index) const;

 private:
  std::span<const Value*> values_;
};

/// The arguments of a call for all rows. None is a BoolColumn, a FloatColumn or multi-value.
struct ColumnArguments {
  std::span<const ColumnPtr> columns;
  std::size_t rows = 0;
  /// Receives the rows that would fail. They are evaluated again, one by one.
  Buffer<std::uint32_t>& doubtful_rows;
};

using RowFunction = Value (*)(const Arguments&);
/// Gives nullptr for columns of types that it has no loop for.
using ColumnFunction = ColumnPtr (*)(const ColumnArguments&);

/// A function of its first argument alone, once the others are settled.
struct Prepared {
  std::function<Value(const Value&)> on_value;
  /// May be set instead, for a function of a long, which gives null for what is no number.
  std::function<std::int64_t(std::int64_t)> on_long;
};

/// How a call's type follows from those of its arguments.
enum class Gives : std::uint8_t {
  Long,
  Double,
  String,
  Strings,
  Json,
  /// As for +: strings if all are, else the widest number.
  Arithmetic,
  Widest,
  /// The widest among the results of a conditional.
  SearchedBranch,
  SimpleBranch,
  First,
  Last,
  /// What the last argument names, if it names a type.
  Named,
  ArrayOfWidest,
  ArrayOfFirst,
  ArrayOfLast,
  ArrayOfLambda,
  ItemOfFirst,
};

inline constexpr int kAnyCount = INT32_MAX;

/// A function or an operator of the expression language. It has either `on_row` or `prepare`.
struct Function {
  std::string_view name;
  int least_arguments = 0;
  int most_arguments = 0;
  Gives gives = Gives::Long;
  RowFunction on_row = nullptr;
  ColumnFunction on_columns = nullptr;
  /// Reads the arguments after the first: once if they are constant, otherwise for each row.
  Prepared (*prepare)(const Arguments&) = nullptr;
  /// Bit i is set if argument i is taken as an array. The last bit stands for all later ones.
  std::uint8_t array_arguments = 0;
  /// Takes a lambda with a parameter for each argument.
  bool takes_lambda = false;
};

std::span<const Function> number_functions();
std::span<const Function> logic_functions();
std::span<const Function> string_functions();
std::span<const Function> time_functions();
std::span<const Function> array_functions();
std::span<const Function> json_functions();
std::span<const Function> address_functions();

/// What == gives.
Value values_equal(const Value& left, const Value& right);

}  // namespace ovate
