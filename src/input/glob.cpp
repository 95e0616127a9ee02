#include "input/glob.h"

#include <re2/re2.h>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

using Dialect = Glob::Dialect;

/// The regex for the bracket expression at the start of `rest`, which it consumes.
std::string character_class(std::string_view& rest, Dialect dialect) {
  std::string regex = "[";
  rest.remove_prefix(1);
  if (rest.starts_with('!') || (dialect == Dialect::Hadoop && rest.starts_with('^'))) {
    regex += "^/";
    rest.remove_prefix(1);
  }
  for (; !rest.empty() && rest[0] != ']'; rest.remove_prefix(1)) {
    regex += rest[0] == '-' ? "-" : RE2::QuoteMeta(rest.substr(0, 1));
  }
  if (rest.empty()) return regex;
  rest.remove_prefix(1);
  return regex + ']';
}

/// The regex for the wildcard at the start of `rest`, which it consumes, or an empty string if there is none.
std::string wildcard(std::string_view& rest, Dialect dialect, int& open_braces) {
  const auto consume = [&](std::string_view token) {
    const bool found = rest.starts_with(token);
    if (found) rest.remove_prefix(token.size());
    return found;
  };
  if (dialect == Dialect::Wildcard) return consume("*") ? ".*" : consume("?") ? "." : "";
  if (dialect == Dialect::Java && consume("**")) return ".*";
  if (consume("*")) return "[^/]*";
  if (consume("?")) return "[^/]";
  if (rest.starts_with('[')) return character_class(rest, dialect);
  if (consume("{")) return ++open_braces, "(?:";
  if (open_braces > 0 && consume(",")) return "|";
  if (open_braces > 0 && consume("}")) return --open_braces, ")";
  if (rest.size() > 1) consume("\\");
  return "";
}

}  // namespace

Glob::Glob(std::string_view pattern, Dialect dialect) {
  std::string regex = "(?s)";
  int open_braces = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    if (const std::string special = wildcard(rest, dialect, open_braces); !special.empty()) {
      regex += special;
      is_fixed_ = false;
      continue;
    }
    regex += RE2::QuoteMeta(rest.substr(0, 1));
    if (is_fixed_) fixed_start_ += rest[0];
    rest.remove_prefix(1);
  }
  if (dialect == Dialect::Hadoop) regex += pattern.ends_with('/') ? ".*" : "(?:/.*)?";
  regex_ = std::make_unique<RE2>(regex, RE2::Quiet);
  if (!regex_->ok()) refuse("the glob {} is malformed: check its brackets and braces", quoted_excerpt(pattern));
}

Glob::~Glob() = default;

bool Glob::matches(std::string_view path) const { return RE2::FullMatch(path, *regex_); }

}  // namespace ovate
