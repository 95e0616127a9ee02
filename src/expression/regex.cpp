#include "expression/regex.h"

#include <re2/re2.h>

#include <span>

#include "base/error.h"
#include "base/strings.h"
#include "expression/java_string.h"

namespace ovate {
namespace {

using Groups = std::span<std::string_view>;

constexpr std::string_view kPosixClasses[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                              "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};

/// RE2's spelling of the escape that `rest` starts with, which it consumes.
std::string translate_escape(std::string_view& rest, bool in_class) {
  const auto take = [&](std::size_t count) {
    const std::string taken(rest.substr(0, count));
    rest.remove_prefix(taken.size());
    return taken;
  };
  if (rest.starts_with("\\Q")) return take(std::min(rest.find("\\E"), rest.size()) + 2);
  if (rest.starts_with("\\u")) return "\\x{" + take(6).substr(2) + "}";
  if (const std::size_t close = rest.find('}'); close != rest.npos && equal_ignoring_case(rest.substr(0, 3), "\\p{")) {
    const std::string_view name = rest.substr(3, close - 3);
    if (name.starts_with("Is")) return take(close + 1).erase(3, 2);
    if (std::ranges::count(kPosixClasses, name) > 0) {
      const std::string posix = text("[:{}{}:]", take(close + 1)[1] == 'P' ? "^" : "", lower_ascii(name));
      return in_class ? posix : "[" + posix + "]";
    }
  }
  return take(2);
}

std::string translate(std::string_view pattern) {
  std::string out;
  bool in_class = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    if (rest[0] == '\\') {
      out += translate_escape(rest, in_class);
      continue;
    }
    // RE2 would take these for plain characters.
    if (in_class && (rest[0] == '[' || rest.starts_with("&&"))) {
      refuse("the regular expression {} nests or intersects character classes, which is not supported",
             quoted_excerpt(pattern));
    }
    in_class = rest[0] == '[' || (in_class && (rest[0] != ']' || out.ends_with('[') || out.ends_with("[^")));
    out += rest[0];
    rest.remove_prefix(1);
  }
  return out;
}

/// Calls `visit` with the text before each match, once `groups` holds that match. Returns the text after the last.
template <class Visit>
std::string_view for_each_match(const RE2& regex, std::string_view text, Groups groups, Visit visit) {
  std::size_t done = 0;
  std::size_t from = 0;
  while (from <= text.size() &&
         regex.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()))) {
    const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
    visit(text.substr(done, start - done));
    from = done = start + groups[0].size();
    if (groups[0].empty()) from += std::max<std::size_t>(1, first_character(text.substr(done)).size());
  }
  return text.substr(done);
}

std::string_view take_group(const RE2& regex, std::string_view& rest, Groups groups) {
  if (const std::size_t close = rest.starts_with('{') ? rest.find('}') : rest.npos; close != rest.npos) {
    const auto named = regex.NamedCapturingGroups().find(std::string(rest.substr(1, close - 1)));
    rest.remove_prefix(close + 1);
    if (named != regex.NamedCapturingGroups().end()) return groups[named->second];
  }
  std::optional<std::size_t> number;
  for (; !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; rest.remove_prefix(1)) {
    const std::size_t longer = 10 * number.value_or(0) + (rest[0] - '0');
    if (longer >= groups.size()) break;
    number = longer;
  }
  if (!number) fail("a $ in the replacement names no group of the pattern; write \\$ for the sign itself");
  return groups[*number];
}

}  // namespace

Regex::Regex(std::string_view pattern) : compiled_(std::make_shared<RE2>(translate(pattern), RE2::Quiet)) {
  if (compiled_->ok()) return;
  refuse("the regular expression {} is invalid, or uses look-around or a back-reference, which are not supported ({})",
         quoted_excerpt(pattern), quoted_excerpt(compiled_->error()));
}

Regex Regex::like(std::string_view pattern, std::string_view escape) {
  if (first_character(escape) != escape) refuse("the escape of a LIKE pattern must be one character");
  std::string out = "(?s)^";
  for (bool escaped = false; !pattern.empty();) {
    const std::string_view character = first_character(pattern);
    pattern.remove_prefix(character.size());
    if (std::exchange(escaped, !escaped && character == escape)) {
      out += RE2::QuoteMeta(character);
    } else if (!escaped) {
      out += character == "%" ? ".*" : character == "_" ? "." : RE2::QuoteMeta(character);
    }
  }
  return Regex(out + "$");
}

bool Regex::occurs_in(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

std::optional<std::string_view> Regex::find_group(std::string_view text, std::int64_t group) const {
  if (group < 0 || group > compiled_->NumberOfCapturingGroups()) {
    if (occurs_in(text))
      refuse("the regular expression {} has no group {}", quoted_excerpt(compiled_->pattern()), group);
    return std::nullopt;
  }
  std::vector<std::string_view> groups(group + 1);
  if (!compiled_->Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  return groups.back();
}

std::string Regex::replace_all(std::string_view text, std::string_view replacement, std::size_t max_bytes) const {
  const bool names_groups = replacement.find('$') != std::string_view::npos;
  std::vector<std::string_view> groups(names_groups ? compiled_->NumberOfCapturingGroups() + 1 : 1);
  std::string out;
  const std::string_view tail = for_each_match(*compiled_, text, groups, [&](std::string_view before) {
    out += before;
    for (std::string_view rest = replacement; !rest.empty();) {
      const bool escaped = rest[0] == '\\' && rest.size() > 1;
      const char next = rest[escaped ? 1 : 0];
      rest.remove_prefix(escaped ? 2 : 1);
      out += next == '$' && !escaped ? take_group(*compiled_, rest, groups) : std::string_view(&next, 1);
      if (out.size() > max_bytes) fail("the result is longer than {} bytes", max_bytes);
    }
  });
  return out.append(tail);
}

std::vector<std::string> Regex::split(std::string_view text) const {
  if (text.empty()) return {""};
  std::vector<std::string> pieces;
  std::string_view match;
  const std::string_view tail = for_each_match(*compiled_, text, {&match, 1}, [&](std::string_view before) {
    if (!match.empty() || match.data() != text.data()) pieces.emplace_back(before);
  });
  pieces.emplace_back(tail);
  while (!pieces.empty() && pieces.back().empty()) pieces.pop_back();
  return pieces;
}

}  // namespace ovate
