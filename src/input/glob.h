#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace ovate {

/// A pattern for file names or paths.
class Glob {
 public:
  enum class Dialect {
    /// Only * and ?, which match any character: a source's `filter`.
    Wildcard,
    /// Also [a-z], [!a-z], {a,b} and backslashes. Only ** crosses a slash: `objectGlob`.
    Java,
    /// As Java, but ** is the same as *, [^a-z] negates too, and a match of a folder covers what is in it.
    Hadoop,
  };

  /// Throws BadRequest for a malformed pattern.
  Glob(std::string_view pattern, Dialect dialect);
  ~Glob();

  bool matches(std::string_view path) const;
  /// The text that every match starts with.
  const std::string& fixed_start() const { return fixed_start_; }
  /// Whether that is the whole pattern.
  bool is_fixed() const { return is_fixed_; }

 private:
  std::unique_ptr<re2::RE2> regex_;
  std::string fixed_start_;
  bool is_fixed_ = true;
};

}  // namespace ovate
