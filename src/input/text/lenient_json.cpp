#include "input/text/lenient_json.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "input/input_spec.h"

namespace ovate {
namespace {

struct NamedFeature {
  std::string_view name;
  /// Null for a feature that changes no row.
  bool JsonFeatures::* flag;
};

constexpr NamedFeature kFeatures[] = {
    {"ALLOW_COMMENTS", &JsonFeatures::comments},
    {"ALLOW_YAML_COMMENTS", &JsonFeatures::yaml_comments},
    {"ALLOW_UNQUOTED_FIELD_NAMES", &JsonFeatures::unquoted_keys},
    {"ALLOW_SINGLE_QUOTES", &JsonFeatures::single_quotes},
    {"ALLOW_UNQUOTED_CONTROL_CHARS", &JsonFeatures::control_characters},
    {"ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER", &JsonFeatures::any_escape},
    {"ALLOW_NUMERIC_LEADING_ZEROS", &JsonFeatures::leading_zeros},
    {"ALLOW_LEADING_DECIMAL_POINT_FOR_NUMBERS", &JsonFeatures::leading_point},
    {"ALLOW_NON_NUMERIC_NUMBERS", &JsonFeatures::non_numbers},
    {"ALLOW_MISSING_VALUES", &JsonFeatures::missing_values},
    {"ALLOW_TRAILING_COMMA", &JsonFeatures::trailing_comma},
    {"AUTO_CLOSE_SOURCE", nullptr},
    {"IGNORE_UNDEFINED", nullptr},
    {"INCLUDE_SOURCE_IN_LOCATION", nullptr},
};

/// 0xD800 or 0xDC00 if `text` begins with the escape of the first or second half of a surrogate pair.
unsigned surrogate_half(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) std::from_chars(&text[2], &text[5] + 1, unit, 16);
  return (unit & 0xF800) == 0xD800 ? unit & 0xFC00 : 0;
}

class Rewriter {
 public:
  Rewriter(std::string_view row, const JsonFeatures& features) : rest_(row), features_(features) {}

  std::string rewrite() && {
    for (skip_space(); !rest_.empty(); skip_space()) {
      if (rest_[0] == '"' || (rest_[0] == '\'' && features_.single_quotes)) {
        copy_string();
      } else if (std::string_view("{}[]:,").find(rest_[0]) != std::string_view::npos) {
        copy_punctuation(take(1)[0]);
      } else {
        copy_word(take(rest_.find_first_of("{}[]:,\"/# \t\r\n", 1)));
      }
    }
    return std::move(out_);
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_space() {
    for (;;) {
      take(rest_.find_first_not_of(" \t\r\n"));
      if ((features_.comments && rest_.starts_with("//")) || (features_.yaml_comments && rest_.starts_with('#'))) {
        take(rest_.find('\n'));
      } else if (features_.comments && rest_.starts_with("/*")) {
        take(rest_.find("*/", 2));
        take(2);
      } else {
        return;
      }
    }
  }

  void copy_punctuation(char mark) {
    const bool in_array = open_.ends_with('[');
    const bool closes = mark == ']' || mark == '}';
    if (closes && out_.ends_with(',') && features_.trailing_comma) {
      out_.pop_back();
    } else if (in_array && features_.missing_values) {
      if ((out_.ends_with(',') && (closes || mark == ',')) || (out_.ends_with('[') && mark == ',')) out_ += "null";
    }
    if (mark == '[' || mark == '{') open_ += mark;
    if (closes && !open_.empty()) open_.pop_back();
    out_ += mark;
  }

  void copy_word(std::string_view word) {
    skip_space();
    if (features_.unquoted_keys && rest_.starts_with(':')) {
      out_.append("\"").append(word).append("\"");
      return;
    }
    out_ += word.starts_with('-') ? " -" : " ";
    if (word.starts_with('-')) word.remove_prefix(1);
    while (features_.leading_zeros && word.size() > 1 && word[0] == '0' && word[1] >= '0' && word[1] <= '9') {
      word.remove_prefix(1);
    }
    if (features_.leading_point && word.starts_with('.')) out_ += '0';
    out_ += word;
  }

  void copy_string() {
    const char quote = take(1)[0];
    out_ += '"';
    while (!rest_.empty() && rest_[0] != quote) rest_[0] == '\\' ? copy_escape(quote) : copy_character(take(1)[0]);
    if (!take(1).empty()) out_ += '"';
  }

  void copy_character(char byte) {
    const bool is_control = static_cast<unsigned char>(byte) < ' ';
    if (byte == '"' || (is_control && features_.control_characters)) {
      out_ += text("\\u{:04X}", int{byte});
    } else {
      out_ += byte;
    }
  }

  void copy_escape(char quote) {
    if (const unsigned half = surrogate_half(rest_)) {
      const bool is_pair = half == 0xD800 && surrogate_half(rest_.substr(6)) == 0xDC00;
      const std::string_view escapes = take(is_pair ? 12 : 6);
      out_ += is_pair ? escapes : "?";
      return;
    }
    const std::string_view escape = take(2);
    const bool is_standard = std::string_view("\"\\/bfnrtu").find(escape.back()) != std::string_view::npos;
    if (!is_standard && (features_.any_escape || escape.back() == quote)) return copy_character(escape.back());
    out_ += escape;
  }

  std::string_view rest_;
  const JsonFeatures& features_;
  std::string out_;
  /// The brackets and braces not yet closed.
  std::string open_;
};

}  // namespace

bool is_supported_json_feature(std::string_view name) {
  return std::ranges::find(kFeatures, name, &NamedFeature::name) != std::end(kFeatures);
}

JsonFeatures JsonFeatures::named(const std::vector<std::string>& names) {
  JsonFeatures features;
  for (const auto& [name, flag] : kFeatures) {
    if (flag != nullptr) features.*flag = std::ranges::find(names, name) != names.end();
  }
  return features;
}

std::string to_standard_json(std::string_view row, const JsonFeatures& features) {
  return Rewriter(row, features).rewrite();
}

}  // namespace ovate
