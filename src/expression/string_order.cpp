#include "expression/string_order.h"

#include <array>

#include "base/strings.h"
#include "column/convert.h"
#include "expression/coercion.h"
#include "expression/java_string.h"
#include "expression/three_way.h"

namespace ovate {
namespace {

Value decimal_of(std::string_view text) {
  if (const auto whole = parse_long(text)) return *whole;
  const auto number =
      !text.empty() && (is_digit(text.back()) || text.back() == '.') ? parse_double(text) : std::nullopt;
  return number ? Value(*number + 0.0) : Value();
}

int compare_numeric(std::string_view left, std::string_view right) {
  const Value x = decimal_of(left);
  const Value y = decimal_of(right);
  return x.is_null() && y.is_null() ? compare_as_java(left, right) : compare_values(x, y);
}

/// The leading digits, or else what comes before the first digit.
std::string_view take_run(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [&](char c) { return is_digit(c) != is_digit(text[0]); });
  const std::string_view run(text.begin(), end);
  text.remove_prefix(run.size());
  return run;
}

std::string_view without_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

int compare_digits(std::string_view left, std::string_view right) {
  left = without_zeros(left);
  right = without_zeros(right);
  return left.size() != right.size() ? three_way(left.size(), right.size()) : left.compare(right);
}

int compare_alphanumeric(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    const std::string_view x = take_run(left);
    const std::string_view y = take_run(right);
    if (is_digit(x[0]) != is_digit(y[0])) return is_digit(x[0]) ? -1 : 1;
    const int order = is_digit(x[0]) ? compare_digits(x, y) : compare_as_java(fold_case(x), fold_case(y));
    if (order != 0) return order;
    if (is_digit(x[0]) && x.size() != y.size()) return three_way(x.size(), y.size());
  }
  return three_way(left.size(), right.size());
}

/// A number or a word of a Maven version. Where a version has ended, its parts are releases.
struct VersionPart {
  enum Rank : std::uint8_t { Alpha, Beta, Milestone, Candidate, Snapshot, Release, ServicePack, Word, Number };

  Rank rank = Release;
  std::string text;
};

VersionPart version_part(std::string_view run, bool before_digit) {
  if (is_digit(run[0])) return {VersionPart::Number, std::string(without_zeros(run))};
  const std::string word = lower_ascii(run);
  constexpr std::array kNames = {"alpha", "beta", "milestone", "rc", "snapshot", "release", "sp"};
  for (std::size_t rank = 0; rank < kNames.size(); ++rank) {
    const bool is_initial = before_digit && rank <= VersionPart::Milestone && word == std::string_view(kNames[rank], 1);
    if (word == kNames[rank] || is_initial) return {static_cast<VersionPart::Rank>(rank)};
  }
  if (word == "cr") return {VersionPart::Candidate};
  return word == "ga" || word == "final" ? VersionPart{} : VersionPart{VersionPart::Word, word};
}

std::vector<VersionPart> version_parts(std::string_view version) {
  std::vector<VersionPart> parts;
  const auto drop_zeros = [&] {
    while (!parts.empty() && parts.back().rank == VersionPart::Number && parts.back().text.empty()) parts.pop_back();
  };
  for (const std::string_view section : split(version, '-')) {
    for (std::string_view piece : split(section, '.')) {
      while (!piece.empty()) {
        const std::string_view run = take_run(piece);
        if (!is_digit(run[0])) drop_zeros();
        parts.push_back(version_part(run, !piece.empty()));
      }
    }
  }
  drop_zeros();
  return parts;
}

int compare_versions(std::string_view left, std::string_view right) {
  std::vector<VersionPart> lefts = version_parts(left);
  std::vector<VersionPart> rights = version_parts(right);
  lefts.resize(std::max(lefts.size(), rights.size()));
  rights.resize(lefts.size());
  for (std::size_t i = 0; i < lefts.size(); ++i) {
    const VersionPart& x = lefts[i];
    const VersionPart& y = rights[i];
    if (x.rank != y.rank) return three_way(x.rank, y.rank);
    const int order = x.rank == VersionPart::Number ? compare_digits(x.text, y.text) : compare_as_java(x.text, y.text);
    if (order != 0) return order;
  }
  return 0;
}

}  // namespace

int compare_strings(StringOrder order, std::string_view left, std::string_view right) {
  if (is_null(left) || is_null(right)) return three_way(!is_null(left), !is_null(right));
  if (order == StringOrder::Numeric) return compare_numeric(left, right);
  if (order == StringOrder::Alphanumeric) return compare_alphanumeric(left, right);
  if (order == StringOrder::Version) return compare_versions(left, right);
  const int by_length = order == StringOrder::Length ? three_way(utf16_length(left), utf16_length(right)) : 0;
  return by_length != 0 ? by_length : compare_as_java(left, right);
}

}  // namespace ovate
