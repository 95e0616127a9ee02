#include "base/strings.h"
#include "spec/task/spec_parts.h"

namespace ovate {

namespace {

/// Control characters, and white space other than the plain space, as UTF-8.
bool has_invisible_character(std::string_view name) {
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string_view rest = name.substr(i, 3);
    if (rest < " " || rest.starts_with('\x7f') || (rest >= "\xc2\x80" && rest < "\xc2\xa0")) return true;
    if ((rest >= "\u2000" && rest <= "\u200a") || rest == "\u2028" || rest == "\u2029" || rest == "\u3000") return true;
  }
  return false;
}

}  // namespace

Instant read_instant(const JsonReader& json) {
  if (json.value().is_long()) return json.as_long();
  const std::string time = json.as_string();
  return at_path(json, [&] { return parse_instant(time); });
}

Interval read_interval(const JsonReader& json) { return with_path(json, parse_interval); }

std::vector<Interval> read_intervals(const JsonReader& json) {
  std::vector<Interval> intervals;
  for (const JsonReader& item : json.items()) intervals.push_back(read_interval(item));
  return intervals;
}

std::optional<std::int64_t> read_positive(const JsonReader& json) {
  const std::int64_t number = json.long_or(-1);
  if (number == -1) return std::nullopt;
  if (number <= 0) json.expected("a positive number");
  return number;
}

std::int64_t read_count(const JsonReader& json, std::int64_t fallback) {
  const std::int64_t number = json.long_or(fallback);
  if (number < 0) json.expected("zero or more");
  return number;
}

void check_identifier(std::string_view what, std::string_view name) {
  constexpr std::size_t kMaxBytes = 255;
  const auto refuse_because = [&](std::string_view reason) { refuse("{}: {} {}", what, quoted_excerpt(name), reason); };
  if (name.empty()) refuse("{}: must not be empty", what);
  if (name.size() > kMaxBytes) refuse_because("is longer than 255 bytes");
  if (name.starts_with('.')) refuse_because("must not start with a dot");
  if (name.find('/') != std::string_view::npos) refuse_because("must not hold a slash");
  if (has_invisible_character(name)) refuse_because("must hold no control character, and no white space but the space");
}

std::string read_identifier(const JsonReader& json) {
  std::string name = json.as_string();
  check_identifier(json.path(), name);
  return name;
}

void refuse_unsupported(const JsonReader& json, std::string_view advice) {
  const Value& value = json.value();
  if (!json || value == Value::array() || value == Value::object() || value == Value(false)) return;
  json.reject(text("ovate does not support this option; {}", advice));
}

}  // namespace ovate
