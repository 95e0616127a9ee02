#include "base/json_reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "base/whole_text.h"

namespace ovate {

struct JsonReader::KnownKeys {
  struct OfObject {
    const Value* object = nullptr;
    std::set<std::string> keys;
  };
  std::map<std::string, OfObject> by_path;
};

namespace {

std::string member_path(const std::string& path, std::string_view key) {
  return path.empty() ? std::string(key) : text("{}.{}", path, key);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter != to[i - 1])}));
    }
  }
  return row.back();
}

template <class Number>
std::optional<Number> quoted_number(const Value& value) {
  return value.is_string() ? whole_text_as<Number>(trim(value.as_string())) : std::nullopt;
}

}  // namespace

JsonReader::JsonReader(const Value& document, std::string path)
    : JsonReader(document, std::move(path), std::make_shared<KnownKeys>()) {}

JsonReader::JsonReader(const Value& value, std::string path, std::shared_ptr<KnownKeys> known)
    : value_(&value), path_(std::move(path)), known_(std::move(known)) {}

JsonReader JsonReader::operator[](std::string_view key) const {
  accept({key});
  return {(*value_)[key], member_path(path_, key), known_};
}

void JsonReader::accept(std::initializer_list<std::string_view> keys) const {
  if (!*this) return;
  if (!value_->is_object()) expected("an object");
  KnownKeys::OfObject& known = known_->by_path[path_];
  known.object = value_;
  for (const std::string_view key : keys) known.keys.emplace(key);
}

std::string JsonReader::as_string() const {
  if (value_->is_string()) return value_->as_string();
  if (value_->is_number() || value_->is_bool()) return to_json(*value_);
  expected("a string");
}

std::int64_t JsonReader::as_long() const {
  if (value_->is_long()) return value_->as_long();
  if (value_->is_double()) {
    const double number = value_->as_double();
    if (number == std::trunc(number) && std::abs(number) < 0x1p63) return static_cast<std::int64_t>(number);
  }
  if (const auto number = quoted_number<std::int64_t>(*value_)) return *number;
  expected("a whole number");
}

double JsonReader::as_double() const {
  if (value_->is_number()) return value_->as_double();
  if (const auto number = quoted_number<double>(*value_)) return *number;
  expected("a number");
}

bool JsonReader::as_bool() const {
  if (value_->is_bool()) return value_->as_bool();
  if (value_->is_string() && equal_ignoring_case(value_->as_string(), "true")) return true;
  if (value_->is_string() && equal_ignoring_case(value_->as_string(), "false")) return false;
  expected("true or false");
}

std::vector<JsonReader> JsonReader::items() const {
  std::vector<JsonReader> readers;
  if (!*this) return readers;
  if (!value_->is_array()) expected("an array");
  for (const Value& item : value_->as_array()) {
    readers.push_back(JsonReader(item, text("{}[{}]", path_, readers.size()), known_));
  }
  return readers;
}

std::vector<std::string> JsonReader::strings() const {
  std::vector<std::string> texts;
  for (const JsonReader& item : items()) texts.push_back(item.as_string());
  return texts;
}

std::size_t JsonReader::index_among(const std::vector<std::string>& names) const {
  for (std::size_t i = 0; value_->is_string() && i < names.size(); ++i) {
    if (equal_ignoring_case(names[i], value_->as_string())) return i;
  }
  expected("one of " + join(names, ", "));
}

void JsonReader::reject(std::string_view problem) const { refuse("{}{}{}", path_, path_.empty() ? "" : ": ", problem); }

void JsonReader::expected(std::string_view what) const {
  // Arrays and objects are not shown, because they may hold secrets.
  std::string found = *this ? std::string(describe(value_->kind())) : "nothing";
  if (value_->is_string()) found = quoted_excerpt(value_->as_string());
  if (value_->is_number() || value_->is_bool()) found = to_json(*value_);
  reject(text("expected {}, found {}", what, found));
}

std::vector<std::string> JsonReader::unknown_key_warnings() const {
  constexpr std::size_t kComparedBytes = 100;
  std::vector<std::string> warnings;
  for (const auto& [path, known] : known_->by_path) {
    for (const auto& [key, member] : known.object->as_object()) {
      if (known.keys.empty() || known.keys.contains(key)) continue;
      const std::string lower = lower_ascii(key.substr(0, kComparedBytes));
      const auto distance = [&](const std::string& other) { return edit_distance(lower, lower_ascii(other)); };
      warnings.push_back(text("{}: unknown key, ignored; the nearest known one is {}", member_path(path, key),
                              *std::ranges::min_element(known.keys, {}, distance)));
    }
  }
  return warnings;
}

}  // namespace ovate
