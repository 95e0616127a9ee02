#include "expression/expression.h"

#include "base/strings.h"
#include "expression/coercion.h"
#include "expression/node.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using FailureHandler = std::function<void(std::uint32_t row, std::span<const Value> fields, const Error& error)>;

const StringColumn* as_multi_value(const ColumnPtr& column) {
  const auto* strings = std::get_if<StringColumn>(column.get());
  return strings != nullptr && strings->is_multi_value() ? strings : nullptr;
}

/// A column as ColumnArguments asks for it.
ColumnPtr canonical_column(const ColumnPtr& column) {
  if (std::holds_alternative<BoolColumn>(*column)) return cast_column(column, {Kind::Long});
  if (std::holds_alternative<FloatColumn>(*column)) return cast_column(column, {Kind::Double});
  const auto* mixed = std::get_if<ValueColumn>(column.get());
  if (mixed != nullptr ? std::ranges::all_of(mixed->values, is_canonical) : !as_multi_value(column)) return column;
  std::vector<Value> values = values_of(*column);
  for (Value& value : values) value = canonical(std::move(value));
  return share(column_of(std::move(values)));
}

ColumnPtr evaluate_columns(const Node& root, std::vector<ColumnPtr> columns, std::size_t rows,
                           const FailureHandler& on_failure) {
  std::ranges::transform(columns, columns.begin(), canonical_column);
  Buffer<std::uint32_t> doubtful;
  ColumnPtr results = evaluate_rows(root, {columns, rows, doubtful});
  if (doubtful.empty()) return results;

  std::ranges::sort(doubtful);
  std::vector<Value> mended = values_of(*results);
  std::vector<Value> fields(columns.size());
  std::vector<const Value*> pointers(columns.size());
  for (const std::uint32_t row : std::span(doubtful.begin(), std::ranges::unique(doubtful).begin())) {
    for (std::size_t i = 0; i < columns.size(); ++i) pointers[i] = &(fields[i] = value_at(*columns[i], row));
    try {
      mended[row] = evaluate_row(root, pointers);
    } catch (const Error& error) {
      mended[row] = {};
      on_failure(row, fields, error);
    }
  }
  return share(column_of(std::move(mended)));
}

void find_array_fields(const Node& node, std::vector<bool>& is_array) {
  for (std::size_t i = 0; i < node.arguments.size(); ++i) {
    const Node& argument = node.arguments[i];
    const bool casts_to_array = node.function->gives == Gives::Named &&
                                infer_type(node, std::vector<std::optional<Kind>>(is_array.size())) > Kind::String;
    const bool takes_array = casts_to_array || (node.function->array_arguments >> std::min<std::size_t>(i, 7) & 1) != 0;
    if (takes_array && argument.kind == Node::Kind::Field) is_array[argument.slot] = true;
    find_array_fields(argument, is_array);
  }
  for (const Node& body : node.lambda) find_array_fields(body, is_array);
}

/// Columns with a row for each combination of the values of some multi-value ones.
struct Combinations {
  std::vector<ColumnPtr> columns;
  /// For each combination, the row that it came from.
  Buffer<std::uint32_t> origins;

  void spread(std::size_t slot) {
    const auto& strings = std::get<StringColumn>(*columns[slot]);
    auto table = std::make_shared<StringTable>();
    table->owner = strings.table;
    Buffer<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < strings.rows(); ++row) {
      for (const std::uint32_t id : strings.ids_of(row)) table->entries.push_back(strings.table->entries[id]);
      if (strings.ids_of(row).empty()) table->entries.push_back({});
      rows.resize(table->entries.size(), row);
    }
    if (rows.size() > kMaxCombinations) refuse("multi-value columns make more than {} combinations", kMaxCombinations);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i] = share(i == slot ? StringColumn::of_entries(table) : take(*columns[i], rows));
    }
    for (std::uint32_t& row : rows) row = origins.empty() ? row : origins[row];
    origins = std::move(rows);
  }

  ColumnPtr gather(const Column& results, std::size_t rows) const {
    Buffer<std::uint32_t> offsets(rows + 1, 0);
    for (std::uint32_t i = 0; i < origins.size(); ++i) offsets[origins[i] + 1] = i + 1;
    if (const auto* strings = std::get_if<StringColumn>(&results)) {
      return share(StringColumn{strings->table, strings->ids, std::move(offsets)});
    }
    ValueColumn arrays{std::vector<Value>(rows)};
    for (std::size_t i = 0; i < origins.size(); ++i) arrays.values[origins[i]].push_back(value_at(results, i));
    return share(std::move(arrays));
  }

  static constexpr std::size_t kMaxCombinations = 20'000'000;
};

std::vector<ColumnPtr> columns_of(const Batch& batch, const std::vector<std::string>& fields) {
  std::vector<ColumnPtr> columns;
  for (const std::string& field : fields) columns.push_back(batch[field]);
  return columns;
}

}  // namespace

struct Expression::Tree {
  Node root;
  /// By slot: whether some function takes the field as an array.
  std::vector<bool> is_array;
};

Expression::Expression() = default;
Expression::~Expression() = default;

ExpressionPtr Expression::parse(std::string_view source) {
  std::shared_ptr<Expression> expression(new Expression);
  expression->source_ = source;
  expression->tree_ = std::make_unique<Tree>(parse_node(source, expression->fields_));
  expression->tree_->is_array.resize(expression->fields_.size());
  find_array_fields(expression->tree_->root, expression->tree_->is_array);
  return expression;
}

bool Expression::is_identifier() const { return tree_->root.kind == Node::Kind::Field; }

bool Expression::takes_arrays() const { return std::ranges::count(tree_->is_array, true) > 0; }

std::optional<ColumnType> Expression::output_type(const TypeLookup& type_of) const {
  if (is_identifier()) {
    auto type = type_of(fields_[0]);
    if (!type || type->kind != Kind::Float) return type;
  }
  std::vector<std::optional<Kind>> types;
  for (const std::string& field : fields_) {
    const auto type = type_of(field);
    types.push_back(type ? std::optional(type->kind) : std::nullopt);
  }
  const auto kind = infer_type(tree_->root, types);
  return kind && kind != Kind::Complex ? std::optional(ColumnType{*kind}) : std::nullopt;
}

ColumnPtr Expression::evaluate(const Batch& batch) const {
  Combinations combinations{columns_of(batch, fields_)};
  for (std::size_t slot = 0; slot < fields_.size(); ++slot) {
    if (!as_multi_value(combinations.columns[slot]) || tree_->is_array[slot]) continue;
    if (is_identifier()) return combinations.columns[slot];
    combinations.spread(slot);
  }
  const bool is_spread = !combinations.origins.empty();
  const ColumnPtr results =
      evaluate_columns(tree_->root, combinations.columns, is_spread ? combinations.origins.size() : batch.rows,
                       [&](std::uint32_t /*row*/, std::span<const Value> /*fields*/, const Error& error) {
                         refuse("the expression {} fails in {}", quoted_excerpt(source_), error.what());
                       });
  return is_spread ? combinations.gather(*results, batch.rows) : results;
}

ColumnPtr Expression::evaluate_input(const Batch& fields, std::string_view name, BadValues& failures) const {
  return evaluate_columns(
      tree_->root, columns_of(fields, fields_), fields.rows,
      [&](std::uint32_t row, std::span<const Value> values, const Error& error) {
        Value inputs = Value::object();
        for (std::size_t i = 0; i < values.size(); ++i) inputs.set(fields_[i], values[i]);
        failures.push_back({row, std::string(name), values.size() == 1 ? values[0] : inputs,
                            text("makes the expression {} fail in {}", quoted_excerpt(source_), error.what())});
      });
}

}  // namespace ovate
