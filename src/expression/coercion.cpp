#include "expression/coercion.h"

#include <compare>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"
#include "column/sort.h"
#include "expression/three_way.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

bool is_array_type(Kind type) { return type >= Kind::LongArray && type <= Kind::StringArray; }
bool has_one_item(const Value& value) { return value.is_array() && value.as_array().size() == 1; }

std::optional<Value> cast_items(const Value& value, Kind type) {
  Value::Array items;
  for (const Value& item : value.is_array() ? std::span(value.as_array()) : std::span(&value, 1)) {
    auto cast = try_cast(item, type);
    if (!cast) return std::nullopt;
    items.push_back(*std::move(cast));
  }
  return items;
}

}  // namespace

Value text_to_number(std::string_view text) {
  if (const auto whole = parse_long(text)) return *whole;
  if (const auto number = parse_double(text)) return *number;
  if (equal_ignoring_case(text, "true")) return 1.0;
  return equal_ignoring_case(text, "false") ? Value(0.0) : Value();
}

Value to_number(const Value& value) {
  if (value.is_number()) return value;
  if (value.is_string()) return text_to_number(value.as_string());
  if (value.is_bool()) return value.as_bool() ? 1 : 0;
  return has_one_item(value) ? to_number(value.as_array()[0]) : Value();
}

std::int64_t long_or_zero(const Value& value) {
  if (value.is_long()) return value.as_long();
  const Value number = to_number(value);
  if (number.is_null()) return 0;
  return number.is_long() ? number.as_long() : truncate_to_long(number.as_double());
}

double double_or_zero(const Value& value) {
  if (value.is_number()) return value.as_double();
  const Value number = to_number(value);
  return number.is_null() ? 0 : number.as_double();
}

Value to_text(const Value& value) {
  if (value.is_null() || value.is_string()) return value;
  return has_one_item(value) ? to_text(value.as_array()[0]) : java_text(value);
}

bool is_true(const Value& value) {
  if (value.is_number()) return value.as_double() > 0;
  if (value.is_string()) return equal_ignoring_case(value.as_string(), "true");
  if (value.is_bool()) return value.as_bool();
  return has_one_item(value) && is_true(value.as_array()[0]);
}

std::optional<Value> try_cast(const Value& value, Kind type) {
  if (value.is_null() || type >= Kind::Json) return value;
  if (is_array_type(type)) return cast_items(value, item_type(type));
  if (value.is_array()) return has_one_item(value) ? try_cast(value.as_array()[0], type) : std::nullopt;
  if (value.is_object()) return std::nullopt;
  if (type == Kind::String) return to_text(value);
  const Value number = to_number(value);
  if (number.is_null()) return Value();
  return type == Kind::Long ? Value(long_or_zero(number)) : Value(number.as_double());
}

Value cast_value(const Value& value, Kind type) {
  auto cast = try_cast(value, type);
  if (!cast) fail("cannot cast {} to {}", describe(value.kind()), ColumnType{type}.signature());
  return *std::move(cast);
}

std::optional<Value> cast_exactly(const Value& value, Kind type) {
  auto cast = try_cast(value, type);
  if (!cast || cast->is_null() != value.is_null()) return std::nullopt;
  if (item_type(type) != Kind::Long) return cast;
  const Kind wide = type == Kind::Long ? Kind::Double : Kind::DoubleArray;
  return try_cast(value, wide) == try_cast(*cast, wide) || (value.is_number() && value.as_double() == 0) ? cast
                                                                                                         : std::nullopt;
}

std::optional<Kind> type_of(const Value& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is_long() || value.is_bool()) return Kind::Long;
  if (value.is_double()) return Kind::Double;
  if (value.is_object()) return Kind::Json;
  if (!value.is_array()) return Kind::String;
  std::optional<Kind> widest;
  for (const Value& item : value.as_array()) {
    if (item.is_array()) return Kind::Json;
    if (const auto type = type_of(item)) widest = wider_type(widest.value_or(*type), *type);
  }
  return widest ? std::optional(array_type(*widest)) : std::nullopt;
}

Kind wider_type(Kind left, Kind right) {
  const Kind item = std::max(item_type(left), item_type(right));
  return is_array_type(left) || is_array_type(right) ? array_type(item) : item;
}

bool is_canonical(const Value& value) {
  if (!value.is_array()) return !value.is_bool();
  auto kind = Value::Kind::Null;
  for (const Value& item : value.as_array()) {
    if (item.is_null() || item.kind() == kind) continue;
    if (kind != Value::Kind::Null || item.is_bool()) return type_of(value) == Kind::Json;
    kind = item.kind();
  }
  return true;
}

Value canonical(Value value) {
  if (is_canonical(value)) return value;
  return cast_value(value, type_of(value).value_or(Kind::Json));
}

int compare_values(const Value& left, const Value& right) {
  if (left.is_long() && right.is_long()) return three_way(left.as_long(), right.as_long());
  if (left.is_number() && right.is_number()) {
    return three_way(ordered_bits(left.as_double()), ordered_bits(right.as_double()));
  }
  if (left.kind() != right.kind()) return three_way(left.kind(), right.kind());
  if (left.is_string()) return compare_as_java(left.as_string(), right.as_string());
  if (!left.is_array()) return left == right ? 0 : to_json(left).compare(to_json(right));
  const Value::Array& lefts = left.as_array();
  const Value::Array& rights = right.as_array();
  for (std::size_t i = 0; i < std::min(lefts.size(), rights.size()); ++i) {
    if (const int order = compare_values(lefts[i], rights[i]); order != 0) return order;
  }
  return three_way(lefts.size(), rights.size());
}

}  // namespace ovate
