#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace ovate {

/// Reads a spec, query or reply, knowing where it is: a wrong value throws BadRequest with its JSON path and what was
/// expected. It also remembers which keys were asked for, so that the others can be reported.
///
///     const JsonReader tuning = JsonReader(task)["spec"]["tuningConfig"];
///     const auto rows = tuning["maxRowsInMemory"].long_or(1'000'000);
///
/// Null counts as absent, and every member of an absent value is absent. As in Jackson, numbers and booleans may be
/// quoted, and a number may stand for a string. The document must outlive its readers.
class JsonReader {
 public:
  explicit JsonReader(const Value& document, std::string path = "");
  explicit JsonReader(Value&& document, std::string path = "") = delete;

  JsonReader operator[](std::string_view key) const;
  /// Whether there is a value other than null.
  explicit operator bool() const { return !value_->is_null(); }
  const Value& value() const { return *value_; }
  const std::string& path() const { return path_; }

  /// Each of these throws if the value is absent.
  std::string as_string() const;
  std::int64_t as_long() const;
  double as_double() const;
  bool as_bool() const;

  std::string string_or(std::string_view fallback) const { return *this ? as_string() : std::string(fallback); }
  std::int64_t long_or(std::int64_t fallback) const { return *this ? as_long() : fallback; }
  double double_or(double fallback) const { return *this ? as_double() : fallback; }
  bool bool_or(bool fallback) const { return *this ? as_bool() : fallback; }
  std::optional<std::string> optional_string() const { return *this ? std::optional(as_string()) : std::nullopt; }
  std::optional<std::int64_t> optional_long() const { return *this ? std::optional(as_long()) : std::nullopt; }

  /// The items of an array; none if it is absent.
  std::vector<JsonReader> items() const;
  std::vector<std::string> strings() const;

  /// The choice that the string names, in any letter case.
  template <class T>
  T one_of(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string> names;
    for (const auto& choice : choices) names.emplace_back(choice.first);
    return choices.begin()[index_among(names)].second;
  }

  /// Marks keys as known without reading them.
  void accept(std::initializer_list<std::string_view> keys) const;
  /// Throws BadRequest: "PATH: problem".
  [[noreturn]] void reject(std::string_view problem) const;
  /// Throws BadRequest: "PATH: expected what, found VALUE".
  [[noreturn]] void expected(std::string_view what) const;

  /// For every object of the document that was looked into, a warning about each key that nobody asked for. It names
  /// the nearest key that was asked for.
  std::vector<std::string> unknown_key_warnings() const;

 private:
  struct KnownKeys;

  JsonReader(const Value& value, std::string path, std::shared_ptr<KnownKeys> known);
  std::size_t index_among(const std::vector<std::string>& names) const;

  const Value* value_;
  std::string path_;
  std::shared_ptr<KnownKeys> known_;
};

}  // namespace ovate
