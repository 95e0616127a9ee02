#include "task/load/number_spelling.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"

namespace ovate {
namespace {

constexpr std::size_t kExactDigits = 15;
/// Programs print doubles with up to 17 digits, and some with a few zeros more.
constexpr std::size_t kMaxDecimalDigits = 20;

std::size_t count_digits(std::string_view text, std::size_t from = 0) {
  std::size_t end = from;
  while (end < text.size() && text[end] >= '0' && text[end] <= '9') ++end;
  return end - from;
}

/// Passes over groups of `mark` and three digits, and returns how many there were.
std::size_t skip_groups(std::string_view& rest, char mark) {
  std::size_t groups = 0;
  for (; rest.starts_with(mark) && count_digits(rest, 1) == 3; rest.remove_prefix(4)) ++groups;
  return groups;
}

bool is_fraction(std::string_view rest, char mark) {
  return rest.size() > 1 && rest[0] == mark && count_digits(rest, 1) == rest.size() - 1;
}

Spellings spelling_of_word(std::string_view cell) {
  if (is_null_marker(cell)) return kNullMarker;
  return cell == "NaN" || cell == "Infinity" || cell == "-Infinity" ? kDecimal : kText;
}

/// `rest` follows one to three digits that are not just 0. Gives 0 unless it starts with a group of three more.
Spellings spelling_with_groups(std::string_view rest) {
  const char mark = rest[0];
  const std::size_t groups = mark == ',' || mark == '.' ? skip_groups(rest, mark) : 0;
  if (groups == 0) return 0;
  if (mark == ',')
    return rest.empty()             ? (groups == 1 ? kUnsureComma : kCommaGroups)
           : is_fraction(rest, '.') ? kCommaGroups | kDecimal
                                    : 0;
  return rest.empty() && groups == 1 ? kUnsurePoint : is_fraction(rest, ',') ? kDecimalComma : 0;
}

/// An exponent needs a point or a sign, since 12E45 is more often a code than a number.
Spellings spelling_with_exponent(std::string_view cell) {
  if (cell.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return kText;
  const std::optional<double> number = parse_double(cell);
  return number && std::isfinite(*number) && cell.find_first_of(".+-", 1) != std::string_view::npos ? kDecimal : kText;
}

Spellings spelling_of_trimmed(std::string_view cell) {
  const std::string_view number = cell.substr(cell[0] == '-' ? 1 : 0);
  const std::size_t digits = count_digits(number);
  const std::string_view rest = number.substr(digits);
  if (digits == 0 && !rest.starts_with('.')) return spelling_of_word(cell);
  if (digits > 1 && number[0] == '0') return kText;
  if (rest.empty()) return digits <= kExactDigits ? kWhole : parse_long(cell) ? kLongWhole : kText;
  if (digits >= 1 && digits <= 3 && number[0] != '0' && rest.size() >= 4) {
    if (const Spellings grouped = spelling_with_groups(rest))
      return number.size() <= kMaxDecimalDigits ? grouped : Spellings{kText};
  }
  const bool has_point = is_fraction(rest, '.');
  if (!has_point && !is_fraction(rest, ',')) return spelling_with_exponent(cell);
  if (number.size() > kMaxDecimalDigits) {
    const std::size_t first = std::min(number.find_first_not_of("0.,"), number.size() - 1);
    if (number.substr(first).find_last_not_of("0.,") + 1 > kMaxDecimalDigits) return kText;
  }
  return has_point ? kDecimal : kDecimalComma;
}

}  // namespace

Spellings spelling_of(std::string_view cell) {
  if (cell.empty()) return kBlank;
  if (cell.front() != ' ' && cell.back() != ' ') return spelling_of_trimmed(cell);
  cell = trim(cell);
  const Spellings spelling = cell.empty() ? Spellings{kBlank} : spelling_of_trimmed(cell);
  return spelling == kText ? spelling : spelling | kPadded;
}

TextColumnType type_of_text(Spellings spellings, NumberCustom custom) {
  const auto has = [&](int any) { return (spellings & any) != 0; };
  if (has(kText) || (spellings & ~(kBlank | kNullMarker | kPadded)) == 0) return {};
  const bool surely_points = has(kDecimal | kCommaGroups);
  const bool surely_commas = has(kDecimalComma);
  if (surely_points && surely_commas) return {.is_ambiguous = true};
  TextColumnType type{.needs_trimming = has(kPadded), .has_decimal_comma = surely_commas};
  if (!surely_points && !surely_commas) {
    const bool is_told = custom.commas_group != custom.commas_are_decimal;
    if (!is_told && (has(kUnsureComma) || (has(kUnsurePoint) && custom.commas_are_decimal)))
      return {.is_ambiguous = true};
    type.has_decimal_comma = has(kUnsureComma | kUnsurePoint) && custom.commas_are_decimal;
  }
  const bool has_fractions = has(type.has_decimal_comma ? kDecimalComma | kUnsureComma : kDecimal | kUnsurePoint);
  if (has_fractions && has(kLongWhole)) return {};
  type.kind = has_fractions ? ColumnType::Kind::Double : ColumnType::Kind::Long;
  return type;
}

std::optional<std::string> TextColumnType::cleaning(const std::string& column) const {
  if (!needs_trimming && !has_decimal_comma) return std::nullopt;
  const std::string cell = needs_trimming ? text("trim({})", to_json(column)) : to_json(column);
  const std::string number = has_decimal_comma ? text("replace(replace({}, '.', ''), ',', '.')", cell) : cell;
  return text("if({} == '', null, {})", cell, number);
}

}  // namespace ovate
