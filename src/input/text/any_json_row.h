#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "input/text/json_columns.h"
#include "input/text/json_scalar.h"

namespace ovate {

/// Reads JSON objects of any shape with simdjson. Arrays and objects that no column needs are skipped unparsed.
class AnyJsonRow {
 public:
  /// Without `discovers_nested`, discovery passes over objects.
  AnyJsonRow(JsonScalars& scalars, JsonColumns& columns, bool discovers_nested);
  ~AnyJsonRow();

  /// Reads `text`, which is padded and must be just one object, into the current row. Returns an empty string, or else
  /// what is wrong, and the row must then be dropped.
  std::string read(std::string_view text);

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace ovate
