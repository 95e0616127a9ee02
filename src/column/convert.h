#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "column/batch.h"

namespace ovate {

/// Where Druid's rules for reading a number differ.
enum class NumberUse : std::uint8_t { Dimension, Metric };

/// Where conversions report what they could not read, and what they read differently from Druid.
struct ConversionReport {
  BadValues bad_values;
  /// For Job::note_correction.
  std::vector<std::string> corrections;
};

/// Names the column, the value and what is wrong with it.
std::string describe_bad_value(const BadValue& bad);

/// Whether a number's place holds one of the usual words for none, such as NA.
bool is_null_marker(std::string_view text);

/// An input field as Druid's ingestion reads it into a LongColumn, FloatColumn or DoubleColumn. A value that is no
/// number, or too large, becomes null and is reported under `name`. A column of that type is returned as it is.
template <class T>
ColumnPtr to_numbers(const ColumnPtr& field, std::string_view name, NumberUse use, ConversionReport& report);

/// An input field as a StringColumn, with numbers, booleans and objects spelled as Java does. Arrays make it
/// multi-value, with their items in the given order. Where values repeat, so do ids.
ColumnPtr to_strings(const ColumnPtr& field);

/// As Java prints it: true, 1.0E7, [a, null], {key=1}. Bytes give Base64.
std::string java_text(const Value& value);

/// Digits with an optional sign, and nothing around them.
std::optional<std::int64_t> parse_long(std::string_view text);
/// Also a decimal such as 3.0 or 1e3, if it is exactly a long.
std::optional<std::int64_t> parse_exact_long(std::string_view text);
/// Java's syntax, with nothing around it.
std::optional<double> parse_double(std::string_view text);
/// As Java casts: toward zero, NaN to 0, and to the nearest long if beyond them all.
std::int64_t truncate_to_long(double number);

}  // namespace ovate
