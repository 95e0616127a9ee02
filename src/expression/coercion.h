#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"
#include "column/array_types.h"

namespace ovate {

// How Druid's expressions take a value of one type as another. An array of one item stands for that item.

/// A long, a double, or null for what is no number. Text is parsed, and "true" and "false" count.
Value to_number(const Value& value);
Value text_to_number(std::string_view text);
/// These give 0 for what is no number.
std::int64_t long_or_zero(const Value& value);
double double_or_zero(const Value& value);
/// A string, or null for null.
Value to_text(const Value& value);
/// A positive number, or "true" in any letter case.
bool is_true(const Value& value);

/// Nothing where Druid has no such cast, as from an array of two items to a long.
std::optional<Value> try_cast(const Value& value, ColumnType::Kind type);
/// Throws Error there.
Value cast_value(const Value& value, ColumnType::Kind type);
/// Nothing if the cast would change the value, as from 1.5 to a long.
std::optional<Value> cast_exactly(const Value& value, ColumnType::Kind type);

/// Nothing for null. An array takes the widest type among its items.
std::optional<ColumnType::Kind> type_of(const Value& value);
/// The type that holds the values of both.
ColumnType::Kind wider_type(ColumnType::Kind left, ColumnType::Kind right);

/// Whether an input value is already as expressions see it: no boolean, and no array of scalars of several types.
bool is_canonical(const Value& value);
Value canonical(Value value);

/// Orders values of any types, null first: numbers by value, strings as Java does, arrays item by item.
int compare_values(const Value& left, const Value& right);

}  // namespace ovate
