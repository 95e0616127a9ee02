#pragma once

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

/// An input field as Druid's ingestion reads it into a LongColumn, FloatColumn or DoubleColumn. A value that is no
/// number, or too large, becomes null and is reported under `name`. A column of that type is returned as it is.
template <class T>
ColumnPtr to_numbers(const ColumnPtr& field, std::string_view name, NumberUse use, ConversionReport& report);

/// An input field as a StringColumn, with numbers, booleans and objects spelled as Java does. Arrays make it
/// multi-value, with their items in the given order. Where values repeat, so do ids.
ColumnPtr to_strings(const ColumnPtr& field);

}  // namespace ovate
