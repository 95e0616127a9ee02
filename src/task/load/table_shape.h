#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ovate {

struct TableShape {
  char separator = ',';
  bool quoting = true;
  bool has_header = true;
  /// The lines above the header.
  std::size_t title_lines = 0;
  /// Without surrounding spaces, and column_N where there is none.
  std::vector<std::string> names;
};

/// From the first lines of a delimited text that is not blank.
TableShape find_table_shape(std::string_view head);

}  // namespace ovate
