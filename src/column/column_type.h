#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ovate {

/// A type as Druid names it.
struct ColumnType {
  enum class Kind : std::uint8_t { Long, Float, Double, String, LongArray, DoubleArray, StringArray, Json, Complex };

  Kind kind = Kind::String;
  /// For Complex: "hyperUnique", "HLLSketch" and the like.
  std::string complex_name;

  /// Reads a signature, in any letter case. Throws BadRequest.
  static ColumnType parse(std::string_view signature);
  /// LONG, ARRAY<STRING>, COMPLEX<json>, COMPLEX<hyperUnique>.
  std::string signature() const;

  bool is_number() const { return kind <= Kind::Double; }
  bool is_array() const { return kind >= Kind::LongArray && kind <= Kind::StringArray; }
  bool operator==(const ColumnType&) const = default;
};

}  // namespace ovate
