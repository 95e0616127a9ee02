// Evaluation of one row, which defines the language, and of a batch, which is quick.

#include <absl/container/inlined_vector.h>

#include "base/json.h"
#include "expression/coercion.h"
#include "expression/distinct_strings.h"
#include "expression/node.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxBatchBytes = std::size_t{1} << 30;

/// An Error whose message already names the function that failed.
class CallError : public Error {
 public:
  using Error::Error;
};

bool is_constant(const Node& node) { return node.kind == Node::Kind::Constant; }

Value run_prepared(const Prepared& prepared, const Value& value) {
  if (prepared.on_value) return prepared.on_value(value);
  const Value number = to_number(value);
  return number.is_null() ? Value() : Value(prepared.on_long(long_or_zero(number)));
}

Value run_call(const Node& call, const Arguments& arguments) {
  const Function& function = *call.function;
  Value result = function.on_row != nullptr ? function.on_row(arguments)
                 : call.prepared            ? run_prepared(*call.prepared, arguments[0])
                                            : run_prepared(function.prepare(arguments), arguments[0]);
  if (result.kind() >= Value::Kind::String) check_result_bytes(static_cast<double>(result_bytes(result)));
  return result;
}

struct RowScope {
  std::span<const Value* const> fields;
  absl::InlinedVector<const Value*, 4> parameters;
  std::size_t lambda_calls = 0;
};

const Value& evaluate_in(const Node& node, RowScope& scope, Value& storage);

class LazyArguments final : public Arguments {
 public:
  LazyArguments(const Node& call, RowScope& scope, std::span<const Value*> values)
      : Arguments(values), call_(call), scope_(scope), values_(values), storage_(values.size()) {}

  Value call_lambda(std::span<const Value* const> parameters) const override {
    if (++scope_.lambda_calls > kMaxLambdaCalls) fail("a row takes more than {} lambda calls", kMaxLambdaCalls);
    scope_.parameters.resize(call_.slot);
    scope_.parameters.insert(scope_.parameters.end(), parameters.begin(), parameters.end());
    Value storage;
    const Value& result = evaluate_in(call_.lambda[0], scope_, storage);
    return &result == &storage ? std::move(storage) : Value(result);
  }

 private:
  const Value& evaluate(std::size_t index) const override {
    if (index >= size()) return Arguments::evaluate(index);
    return *(values_[index] = &evaluate_in(call_.arguments[index], scope_, storage_[index]));
  }

  const Node& call_;
  RowScope& scope_;
  std::span<const Value*> values_;
  mutable absl::InlinedVector<Value, 4> storage_;
};

const Value& evaluate_in(const Node& node, RowScope& scope, Value& storage) {
  if (node.kind == Node::Kind::Constant) return node.constant;
  if (node.kind == Node::Kind::Field) return *scope.fields[node.slot];
  if (node.kind == Node::Kind::Parameter) return *scope.parameters[node.slot];
  absl::InlinedVector<const Value*, 4> values(node.arguments.size());
  try {
    return storage = run_call(node, LazyArguments(node, scope, values));
  } catch (const CallError&) {
    throw;
  } catch (const Error& error) {
    throw CallError(text("{}: {}", node.function->name, error.what()));
  }
}

/// Runs `work` for each row, after pointing `values` to that row of each of the columns that are not nullptr.
template <class Work>
ColumnPtr for_each_row(const ColumnArguments& input, std::span<const Value*> values, const Work& work) {
  std::vector<Value> storage(values.size());
  std::vector<Value> results(input.rows);
  std::size_t bytes = 0;
  for (std::uint32_t row = 0; row < input.rows; ++row) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!input.columns[i]) continue;
      const auto* mixed = std::get_if<ValueColumn>(input.columns[i].get());
      values[i] = mixed != nullptr ? &mixed->values[row] : &(storage[i] = value_at(*input.columns[i], row));
    }
    try {
      results[row] = work();
    } catch (const Error&) {
      input.doubtful_rows.push_back(row);
    }
    if (results[row].kind() >= Value::Kind::String) bytes += result_bytes(results[row]);
    if (bytes > kMaxBatchBytes) {
      refuse("an expression's results for {} rows are larger than the limit of {} MiB", row + 1, kMaxBatchBytes >> 20);
    }
  }
  Column column = column_of(std::move(results));
  const bool is_flags = std::holds_alternative<BoolColumn>(column);
  ColumnPtr shared = share(std::move(column));
  return is_flags ? cast_column(shared, {ColumnType::Kind::Long}) : shared;
}

ColumnPtr repeat(const Value& constant, std::size_t rows) {
  if (constant.is_long()) return share(LongColumn{Buffer<std::int64_t>(rows, constant.as_long())});
  if (constant.is_double()) return share(DoubleColumn{Buffer<double>(rows, constant.as_double())});
  if (!constant.is_string() && result_bytes(constant) * rows > kMaxBatchBytes)
    refuse("a constant is too large to repeat");
  return share(take(column_of({constant}), Buffer<std::uint32_t>(rows, 0)));
}

ColumnPtr map_longs(const Prepared& prepared, const ColumnArguments& input) {
  LongColumn longs = std::get<LongColumn>(*cast_column(input.columns[0], {ColumnType::Kind::Long}));
  for (std::uint32_t row = 0; row < input.rows; ++row) {
    try {
      if (!longs.is_null(row)) longs.values[row] = prepared.on_long(longs.values[row]);
    } catch (const Error&) {
      input.doubtful_rows.push_back(row);
    }
  }
  return share(std::move(longs));
}

ColumnPtr evaluate_call(const Node& call, const ColumnArguments& fields);

/// For a call that reads nothing but one column of strings.
ColumnPtr evaluate_distinct(const Node& call, const ColumnArguments& fields, const StringColumn& strings) {
  DistinctStrings distinct = distinct_strings(strings);
  const std::size_t count = distinct.values.rows();
  std::vector<ColumnPtr> columns(fields.columns.size());
  columns[call.fields[0]] = share(std::move(distinct.values));
  Buffer<std::uint32_t> doubtful;
  const ColumnPtr results = evaluate_call(call, {columns, count, doubtful});
  if (!doubtful.empty()) {
    Buffer<bool> is_doubtful(count, false);
    for (const std::uint32_t row : doubtful) is_doubtful[row] = true;
    for (std::uint32_t row = 0; row < fields.rows; ++row) {
      if (is_doubtful[distinct.rows[row]]) fields.doubtful_rows.push_back(row);
    }
  }
  return count == fields.rows ? results : share(take(*results, distinct.rows));
}

ColumnPtr evaluate_lambda_call(const Node& call, const ColumnArguments& fields) {
  std::vector<ColumnPtr> columns(fields.columns.size());
  for (const std::size_t slot : call.fields) columns[slot] = fields.columns[slot];
  std::vector<const Value*> values(columns.size());
  return for_each_row({columns, fields.rows, fields.doubtful_rows}, values, [&] { return evaluate_row(call, values); });
}

ColumnPtr evaluate_call(const Node& call, const ColumnArguments& fields) {
  if (!call.lambda.empty()) return evaluate_lambda_call(call, fields);
  std::vector<ColumnPtr> columns(call.arguments.size());
  std::vector<const Value*> values(call.arguments.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Node& argument = call.arguments[i];
    values[i] = &argument.constant;
    if (is_constant(argument)) continue;
    // With one field, its distinct strings have been found already.
    const bool is_direct = call.fields.size() == 1 && argument.kind == Node::Kind::Call;
    columns[i] = is_direct ? evaluate_call(argument, fields) : evaluate_rows(argument, fields);
  }
  const ColumnArguments input{columns, fields.rows, fields.doubtful_rows};
  if (call.prepared && call.prepared->on_long) return map_longs(*call.prepared, input);
  if (call.function->on_columns != nullptr && std::ranges::none_of(values, &Value::is_array)) {
    std::vector<ColumnPtr> filled = columns;
    for (std::size_t i = 0; i < filled.size(); ++i) {
      if (!filled[i]) filled[i] = repeat(*values[i], fields.rows);
    }
    if (ColumnPtr results = call.function->on_columns({filled, fields.rows, fields.doubtful_rows})) return results;
  }
  const Arguments arguments(values);
  return for_each_row(input, values, [&] { return run_call(call, arguments); });
}

void check_argument_count(const Function& function, int count) {
  if (count >= function.least_arguments && count <= function.most_arguments) return;
  std::string wanted = std::to_string(function.least_arguments);
  if (function.most_arguments == kAnyCount) {
    wanted += " or more";
  } else if (function.most_arguments > function.least_arguments) {
    wanted += text(" to {}", function.most_arguments);
  }
  fail("{} takes {} argument{}, not {}", function.name, wanted, wanted == "1" ? "" : "s", count);
}

}  // namespace

std::size_t result_bytes(const Value& value, std::size_t depth) {
  if (depth > kMaxJsonDepth) fail("the result is nested more than {} deep", kMaxJsonDepth);
  std::size_t bytes = sizeof value;
  if (value.is_string()) {
    bytes += value.as_string().size();
  } else if (value.is_array()) {
    for (const Value& item : value.as_array()) bytes += result_bytes(item, depth + 1);
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.as_object()) bytes += key.size() + result_bytes(member, depth + 1);
  }
  return bytes;
}

Value Arguments::call_lambda(std::span<const Value* const> /*parameters*/) const { fail("there is no lambda"); }

const Value& Arguments::evaluate(std::size_t /*index*/) const {
  static const Value null;
  return null;
}

Node settle_call(Node call) {
  check_argument_count(*call.function, static_cast<int>(call.arguments.size()));
  for (const auto* children : {&call.arguments, &call.lambda}) {
    for (const Node& child : *children) {
      call.fields.insert(call.fields.end(), child.fields.begin(), child.fields.end());
      call.height = std::max(call.height, child.height + 1);
    }
  }
  std::ranges::sort(call.fields);
  call.fields.erase(std::ranges::unique(call.fields).begin(), call.fields.end());

  if (call.lambda.empty() && std::ranges::all_of(call.arguments, is_constant)) {
    return {.constant = evaluate_row(call, {}), .type = infer_type(call, {})};
  }
  if (call.function->prepare != nullptr && std::all_of(call.arguments.begin() + 1, call.arguments.end(), is_constant)) {
    std::vector<const Value*> values;
    for (const Node& argument : call.arguments) values.push_back(&argument.constant);
    call.prepared = call.function->prepare(Arguments(values));
  }
  return call;
}

Value evaluate_row(const Node& node, std::span<const Value* const> fields) {
  RowScope scope{fields};
  Value storage;
  const Value& result = evaluate_in(node, scope, storage);
  return &result == &storage ? std::move(storage) : Value(result);
}

ColumnPtr evaluate_rows(const Node& node, const ColumnArguments& fields) {
  if (node.kind == Node::Kind::Constant) return repeat(node.constant, fields.rows);
  if (node.kind == Node::Kind::Field) return fields.columns[node.slot];
  const auto* strings = node.fields.size() == 1 ? std::get_if<StringColumn>(&*fields.columns[node.fields[0]]) : nullptr;
  return strings != nullptr ? evaluate_distinct(node, fields, *strings) : evaluate_call(node, fields);
}

}  // namespace ovate
