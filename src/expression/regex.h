#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ovate {

class RegexEngine;

/// A regular expression in Java's syntax. Cheap to copy, and thread-safe.
class Regex {
 public:
  /// Throws BadRequest.
  explicit Regex(std::string_view pattern);
  /// SQL's LIKE. `escape` is one character, or empty.
  static Regex like(std::string_view pattern, std::string_view escape);

  bool occurs_in(std::string_view text) const;
  /// A group of the first match, which is a null view if it took no part; nothing if there is no match.
  std::optional<std::string_view> find_group(std::string_view text, std::int64_t group) const;
  /// `replacement` names groups as $1 or ${name}. Throws Error if the result outgrows `max_bytes`.
  std::string replace_all(std::string_view text, std::string_view replacement, std::size_t max_bytes) const;
  /// As in Java, without empty pieces at the end.
  std::vector<std::string> split(std::string_view text) const;

 private:
  const RegexEngine& engine_for(std::string_view text) const;

  std::string pattern_;
  /// At least one is set.
  std::shared_ptr<const RegexEngine> automaton_;
  std::shared_ptr<const RegexEngine> backtracker_;
};

}  // namespace ovate
