#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "column/column_type.h"

namespace ovate {

/// How the cells of a text column are written, as bits that can be or-ed together over the column.
using Spellings = std::uint16_t;
enum : Spellings {
  kBlank = 1 << 0,
  kNullMarker = 1 << 1,
  kWhole = 1 << 2,
  /// Beyond what a double holds exactly.
  kLongWhole = 1 << 3,
  kDecimal = 1 << 4,
  /// 1.234 and 1,234, which are a little over one or over a thousand.
  kUnsurePoint = 1 << 5,
  kUnsureComma = 1 << 6,
  /// 1,234,567, and with kDecimal 1,234.5.
  kCommaGroups = 1 << 7,
  /// 1,5 and 1.234,5.
  kDecimalComma = 1 << 8,
  /// Comes with any of the above, for spaces around the cell.
  kPadded = 1 << 9,
  /// Includes identifiers: 007, +4930123, and more digits than a number keeps.
  kText = 1 << 10,
};

Spellings spelling_of(std::string_view cell);

/// How to store a column of text.
struct TextColumnType {
  ColumnType::Kind kind = ColumnType::Kind::String;
  bool needs_trimming = false;
  bool has_decimal_comma = false;
  /// It would be numbers, if it were known what its commas or points mean.
  bool is_ambiguous = false;

  /// A transform's expression that makes the column readable as its type, if it needs one.
  std::optional<std::string> cleaning(const std::string& column) const;
};

/// What a whole file says about 1,234 and 1.234.
struct NumberCustom {
  bool commas_group = false;
  bool commas_are_decimal = false;
};

TextColumnType type_of_text(Spellings spellings, NumberCustom custom);

}  // namespace ovate
