#include "expression/regex_engines.h"

#define ONIG_ESCAPE_UCHAR_COLLISION
#include <oniguruma.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

constexpr std::string_view kPosixClasses[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                              "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};

/// RE2's spelling of the escape that `rest` starts with, which it consumes.
std::string translate_escape(std::string_view& rest, bool in_class) {
  const auto take = [&](std::size_t count) {
    std::string taken(rest.substr(0, count));
    rest.remove_prefix(taken.size());
    return taken;
  };
  if (rest.starts_with("\\Q")) return take(std::min(rest.find("\\E"), rest.size()) + 2);
  if (rest.starts_with("\\u")) return "\\x{" + take(6).substr(2) + "}";
  if (const std::size_t close = rest.find('}'); close != rest.npos && equal_ignoring_case(rest.substr(0, 3), "\\p{")) {
    const std::string_view name = rest.substr(3, close - 3);
    if (name.starts_with("Is")) return take(close + 1).erase(3, 2);
    if (std::ranges::count(kPosixClasses, name) > 0) {
      std::string posix = text("[:{}{}:]", take(close + 1)[1] == 'P' ? "^" : "", lower_ascii(name));
      return in_class ? posix : "[" + posix + "]";
    }
  }
  return take(2);
}

/// Nothing for what RE2 would accept but misread.
std::optional<std::string> translate(std::string_view pattern) {
  static const RE2 sets_dot_all(R"(\(\?[a-z]*s)");
  const bool dot_takes_all = RE2::PartialMatch(pattern, sets_dot_all);
  std::string out;
  bool in_class = false;
  // A bracket that comes first in a class does not close it.
  const char* first_in_class = nullptr;
  for (std::string_view rest = pattern; !rest.empty();) {
    if (rest[0] == '\\') {
      out += translate_escape(rest, in_class);
      continue;
    }
    if (in_class && (rest[0] == '[' || rest.starts_with("&&"))) return std::nullopt;
    if (rest[0] == '[') first_in_class = rest.data() + (rest.starts_with("[^") ? 2 : 1);
    in_class = rest[0] == '[' || (in_class && (rest[0] != ']' || rest.data() == first_in_class));
    out += rest[0] == '.' && !in_class && !dot_takes_all ? R"([^\n\r\x{85}\x{2028}\x{2029}])" : rest.substr(0, 1);
    rest.remove_prefix(1);
  }
  return out;
}

class Automaton final : public RegexEngine {
 public:
  explicit Automaton(std::string_view translated) : regex_(translated, RE2::Quiet) {}

  bool is_valid() const { return regex_.ok(); }
  bool find(std::string_view text, std::size_t from, std::span<std::string_view> groups) const override {
    return regex_.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
  }
  int group_count() const override { return regex_.NumberOfCapturingGroups(); }
  int group_named(const std::string& name) const override {
    const auto found = regex_.NamedCapturingGroups().find(name);
    return found == regex_.NamedCapturingGroups().end() ? -1 : found->second;
  }

 private:
  RE2 regex_;
};

const OnigUChar* bytes(const char* text) { return reinterpret_cast<const OnigUChar*>(text); }

OnigSyntaxType* java_syntax() {
  static OnigSyntaxType syntax = [] {
    OnigEncoding encoding = ONIG_ENCODING_UTF8;
    onig_initialize(&encoding, 1);
    OnigSyntaxType java = *ONIG_SYNTAX_JAVA;
    java.op2 |= ONIG_SYN_OP2_QMARK_LT_NAMED_GROUP | ONIG_SYN_OP2_ESC_K_NAMED_BACKREF;
    return java;
  }();
  return &syntax;
}

class Backtracker final : public RegexEngine {
 public:
  explicit Backtracker(std::string_view pattern) : pattern_(pattern) {
    constexpr OnigOptionType kOptions =
        ONIG_OPTION_CAPTURE_GROUP | ONIG_OPTION_POSIX_IS_ASCII | ONIG_OPTION_IGNORECASE_IS_ASCII;
    OnigRegex compiled = nullptr;
    OnigErrorInfo detail{};
    const OnigUChar* start = bytes(pattern_.data());
    const int status =
        onig_new(&compiled, start, start + pattern_.size(), kOptions, ONIG_ENCODING_UTF8, java_syntax(), &detail);
    regex_.reset(compiled);
    if (status == ONIG_NORMAL) return;
    std::array<OnigUChar, ONIG_MAX_ERROR_MESSAGE_LEN> message{};
    const int length = onig_error_code_to_str(message.data(), status, &detail);
    refuse("the regular expression {} is invalid: {}", quoted_excerpt(pattern),
           quoted_excerpt(std::string(message.begin(), message.begin() + length)));
  }

  bool find(std::string_view text, std::size_t from, std::span<std::string_view> groups) const override {
    const std::unique_ptr<OnigMatchParam, decltype(&onig_free_match_param)> limits(onig_new_match_param(),
                                                                                   onig_free_match_param);
    onig_set_retry_limit_in_search_of_match_param(limits.get(), kMaxRetries);
    const std::unique_ptr<OnigRegion, void (*)(OnigRegion*)> region(
        onig_region_new(), [](OnigRegion* used) { onig_region_free(used, 1); });
    const OnigUChar* start = bytes(text.data());
    const OnigUChar* end = start + text.size();
    const int status = onig_search_with_param(regex_.get(), start, end, start + from, end, region.get(),
                                              ONIG_OPTION_NONE, limits.get());
    if (status == ONIG_MISMATCH) return false;
    if (status < 0) {
      refuse("the regular expression {} backtracks too much on {}", quoted_excerpt(pattern_), quoted_excerpt(text));
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
      groups[i] =
          region->beg[i] < 0 ? std::string_view() : text.substr(region->beg[i], region->end[i] - region->beg[i]);
    }
    return true;
  }
  int group_count() const override { return onig_number_of_captures(regex_.get()); }
  int group_named(const std::string& name) const override {
    return onig_name_to_backref_number(regex_.get(), bytes(name.data()), bytes(name.data()) + name.size(), nullptr);
  }

 private:
  static constexpr unsigned long kMaxRetries = 2'000'000;

  std::string pattern_;
  std::unique_ptr<OnigRegexType, decltype(&onig_free)> regex_{nullptr, onig_free};
};

}  // namespace

std::unique_ptr<RegexEngine> compile_automaton(std::string_view pattern) {
  const auto translated = translate(pattern);
  auto automaton = translated ? std::make_unique<Automaton>(*translated) : nullptr;
  return automaton && automaton->is_valid() ? std::move(automaton) : nullptr;
}

std::unique_ptr<RegexEngine> compile_backtracker(std::string_view pattern) {
  return std::make_unique<Backtracker>(pattern);
}

}  // namespace ovate
