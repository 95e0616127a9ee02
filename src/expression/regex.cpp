#include "expression/regex.h"

#include <span>

#include "base/error.h"
#include "base/strings.h"
#include "expression/java_string.h"
#include "expression/regex_engines.h"

namespace ovate {
namespace {

using Groups = std::span<std::string_view>;

std::string literal(std::string_view character) {
  const bool is_special = character.find_first_of(R"(\.+*?()|[]{}^$)") != std::string_view::npos;
  return (is_special ? "\\" : "") + std::string(character);
}

/// Calls `visit` with the text before each match, once `groups` holds that match. Returns the text after the last.
template <class Visit>
std::string_view for_each_match(const RegexEngine& regex, std::string_view text, Groups groups, Visit visit) {
  std::size_t done = 0;
  std::size_t from = 0;
  while (from <= text.size() && regex.find(text, from, groups)) {
    const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
    visit(text.substr(done, start - done));
    from = done = start + groups[0].size();
    if (groups[0].empty()) from += std::max<std::size_t>(1, first_character(text.substr(done)).size());
  }
  return text.substr(done);
}

std::string_view take_group(const RegexEngine& regex, std::string_view& rest, Groups groups) {
  if (const std::size_t close = rest.starts_with('{') ? rest.find('}') : rest.npos; close != rest.npos) {
    const int named = regex.group_named(std::string(rest.substr(1, close - 1)));
    rest.remove_prefix(close + 1);
    if (named >= 0) return groups[named];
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

Regex::Regex(std::string_view pattern) : pattern_(pattern), automaton_(compile_automaton(pattern)) {
  if (!automaton_ || pattern.find('$') != std::string_view::npos) backtracker_ = compile_backtracker(pattern);
}

const RegexEngine& Regex::engine_for(std::string_view text) const {
  // Java's $ also matches before a final line break, and RE2's does not.
  return !automaton_ || (backtracker_ && text.ends_with('\n')) ? *backtracker_ : *automaton_;
}

Regex Regex::like(std::string_view pattern, std::string_view escape) {
  if (first_character(escape) != escape) refuse("the escape of a LIKE pattern must be one character");
  std::string out = "(?s)^";
  for (bool escaped = false; !pattern.empty();) {
    const std::string_view character = first_character(pattern);
    pattern.remove_prefix(character.size());
    if (std::exchange(escaped, !escaped && character == escape)) {
      out += literal(character);
    } else if (!escaped) {
      out += character == "%" ? ".*" : character == "_" ? "." : literal(character);
    }
  }
  return Regex(out + "\\z");
}

bool Regex::occurs_in(std::string_view text) const { return engine_for(text).find(text, 0, {}); }

std::optional<std::string_view> Regex::find_group(std::string_view text, std::int64_t group) const {
  if (group < 0 || group > engine_for(text).group_count()) {
    if (occurs_in(text)) refuse("the regular expression {} has no group {}", quoted_excerpt(pattern_), group);
    return std::nullopt;
  }
  std::vector<std::string_view> groups(group + 1);
  return engine_for(text).find(text, 0, groups) ? std::optional(groups.back()) : std::nullopt;
}

std::string Regex::replace_all(std::string_view text, std::string_view replacement, std::size_t max_bytes) const {
  const bool names_groups = replacement.find('$') != std::string_view::npos;
  std::vector<std::string_view> groups(names_groups ? engine_for(text).group_count() + 1 : 1);
  std::string out;
  const std::string_view tail = for_each_match(engine_for(text), text, groups, [&](std::string_view before) {
    out += before;
    for (std::string_view rest = replacement; !rest.empty();) {
      const bool escaped = rest[0] == '\\' && rest.size() > 1;
      const char next = rest[escaped ? 1 : 0];
      rest.remove_prefix(escaped ? 2 : 1);
      out += next == '$' && !escaped ? take_group(engine_for(text), rest, groups) : std::string_view(&next, 1);
      if (out.size() > max_bytes) fail("the result is longer than {} bytes", max_bytes);
    }
  });
  return out.append(tail);
}

std::vector<std::string> Regex::split(std::string_view text) const {
  if (text.empty()) return {""};
  std::vector<std::string> pieces;
  std::string_view match;
  const std::string_view tail = for_each_match(engine_for(text), text, {&match, 1}, [&](std::string_view before) {
    if (!match.empty() || match.data() != text.data()) pieces.emplace_back(before);
  });
  pieces.emplace_back(tail);
  while (!pieces.empty() && pieces.back().empty()) pieces.pop_back();
  return pieces;
}

}  // namespace ovate
