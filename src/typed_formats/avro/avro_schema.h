#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "typed_formats/logical_values.h"

namespace ovate {

/// How a value is written, and what it is read as. Types may refer to themselves.
struct AvroType {
  enum class Kind : std::uint8_t {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Array,
    Map,
    Record,
    Enum,
    Fixed,
    Union
  };

  struct Field {
    std::string name;
    std::vector<std::string> aliases;
    /// Null for a field that only the reader's schema has, which always holds its default.
    const AvroType* type = nullptr;
    std::optional<Value> default_value;
    /// False for a field that only the writer's schema has.
    bool is_wanted = true;
  };

  Kind kind = Kind::Null;
  /// Without its namespace. For a type that has none, the name of its kind.
  std::string name;
  std::vector<Field> fields;
  /// A union's branches, or the one type of an array's or a map's items.
  std::vector<const AvroType*> children;
  std::vector<std::string> symbols;
  std::optional<std::string> default_symbol;
  std::size_t fixed_size = 0;

  std::optional<TimeUnit> time_unit;
  std::optional<int> decimal_scale;
  /// For a whole number that the reader's schema widens to a float or double.
  bool is_promoted = false;
};

/// Owns types.
class AvroSchemas {
 public:
  /// Throws Error for a malformed schema.
  const AvroType& parse(const Value& schema);
  /// The type that reads what `writer` wrote as `reader` wants it, by Avro's rules of schema resolution.
  const AvroType& resolve(const AvroType& writer, const AvroType& reader);

 private:
  std::deque<AvroType> types_;
};

/// T for a union of T and null, else the type itself.
const AvroType& without_null(const AvroType& type);
ColumnType column_type_of(const AvroType& type);

}  // namespace ovate
