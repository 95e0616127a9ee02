#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ovate {

/// The departures from JSON that a featureSpec can allow.
struct JsonFeatures {
  bool comments = false;
  bool yaml_comments = false;
  bool unquoted_keys = false;
  bool single_quotes = false;
  bool control_characters = false;
  bool any_escape = false;
  bool leading_zeros = false;
  bool leading_point = false;
  bool non_numbers = false;
  bool missing_values = false;
  bool trailing_comma = false;

  /// From Jackson's names.
  static JsonFeatures named(const std::vector<std::string>& names);
};

/// `row` with what the features allow spelled as standard JSON, but for NaN and the infinities, which have no such
/// spelling. Half of a surrogate pair always becomes a question mark, as in Druid. Other faults stay as they are.
std::string to_standard_json(std::string_view row, const JsonFeatures& features);

}  // namespace ovate
