#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ovate {

/// A compiled regular expression in Java's syntax. Thread-safe.
class RegexEngine {
 public:
  virtual ~RegexEngine() = default;

  /// Looks from byte `from` on, and fills `groups`, the whole match first. A group that took no part is a null view.
  virtual bool find(std::string_view text, std::size_t from, std::span<std::string_view> groups) const = 0;
  /// Not counting the whole match.
  virtual int group_count() const = 0;
  /// Negative if there is none.
  virtual int group_named(const std::string& name) const = 0;
};

/// RE2, which takes linear time. Nullptr for a pattern that needs more than it can do, such as look-around.
std::unique_ptr<RegexEngine> compile_automaton(std::string_view pattern);
/// Oniguruma. Throws BadRequest, as does a search that backtracks too much.
std::unique_ptr<RegexEngine> compile_backtracker(std::string_view pattern);

}  // namespace ovate
