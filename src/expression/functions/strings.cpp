#include "base/strings.h"

#include <cmath>

#include "base/whole_text.h"
#include "column/convert.h"
#include "expression/functions/text_argument.h"
#include "expression/java_string.h"
#include "expression/regex.h"

namespace ovate {
namespace {

using String = const std::string&;

/// For a function that gives null where its first argument is.
template <Value (*kWork)(String, const Arguments&)>
Value with_text(const Arguments& arguments) {
  const Text first(arguments[0]);
  return first ? kWork(*first, arguments) : Value();
}

std::size_t count_argument(const Value& value) {
  const std::int64_t count = long_or_zero(value);
  if (count < 0) fail("a position or length may not be negative, but is {}", count);
  return static_cast<std::size_t>(count);
}

Value concat(const Arguments& arguments) {
  std::string out;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Text piece(arguments[i]);
    if (!piece) return {};
    check_result_bytes(static_cast<double>((out += *piece).size()));
  }
  return arguments.size() == 0 ? Value() : Value(std::move(out));
}

Value format(String pattern, const Arguments& arguments) {
  Value::Array values;
  for (std::size_t i = 1; i < arguments.size(); ++i) values.push_back(arguments[i]);
  try {
    return java_format(pattern, values);
  } catch (const Error&) {
    // Druid's answer for a format that does not suit its arguments.
    std::string out = pattern;
    for (const Value& value : values) out += "; " + java_text(value);
    return out;
  }
}

Value length(String text, const Arguments& /*arguments*/) { return utf16_length(text); }
Value upper(String text, const Arguments& /*arguments*/) { return to_upper_case(text); }
Value lower(String text, const Arguments& /*arguments*/) { return to_lower_case(text); }

Value substring(String text, const Arguments& arguments) {
  const std::size_t start = count_argument(arguments[1]);
  const std::int64_t count = long_or_zero(arguments[2]);
  if (start >= utf16_length(text)) return {};
  return utf16_slice(text, start, count < 0 ? std::string::npos : start + count);
}

Value left(String text, const Arguments& arguments) {
  return to_number(arguments[1]).is_null() ? Value() : utf16_slice(text, 0, count_argument(arguments[1]));
}

Value right(String text, const Arguments& arguments) {
  if (to_number(arguments[1]).is_null()) return {};
  const std::size_t length = utf16_length(text);
  return utf16_slice(text, length - std::min(length, count_argument(arguments[1])));
}

Value position(String text, const Arguments& arguments) {
  const Text needle(arguments[1]);
  if (!needle) return {};
  const std::size_t skipped = utf16_slice(text, 0, std::max<std::int64_t>(long_or_zero(arguments[2]), 0)).size();
  const std::size_t found = text.find(*needle, skipped);
  return found == std::string::npos ? Value(-1) : Value(utf16_length(std::string_view(text).substr(0, found)));
}

Value replace(String text, const Arguments& arguments) {
  const Text pattern(arguments[1]);
  const Text replacement(arguments[2]);
  std::string out;
  for (std::string_view rest = text;;) {
    const std::size_t found = rest.find(*pattern);
    if (found == std::string_view::npos) return std::move(out.append(rest));
    check_result_bytes(static_cast<double>(out.append(rest.substr(0, found)).append(*replacement).size()));
    if (rest.empty()) return out;
    // An empty pattern is found before each character.
    if (pattern->empty()) out += first_character(rest);
    rest.remove_prefix(pattern->empty() ? first_character(rest).size() : found + pattern->size());
  }
}

Value reverse(String text, const Arguments& arguments) {
  std::string out(arguments[0].as_string().size(), 0);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = first_character(rest);
    rest.remove_prefix(character.size());
    character.copy(out.data() + rest.size(), character.size());
  }
  return out;
}

std::string repeated(String text, std::size_t count) {
  check_result_bytes(static_cast<double>(text.size()) * static_cast<double>(count));
  std::string out;
  while (out.size() < text.size() * count) out += text;
  return out;
}

Value repeat(String text, const Arguments& arguments) {
  const std::int64_t count = long_or_zero(arguments[1]);
  return count < 1 ? Value() : repeated(text, count);
}

template <bool kLeft>
Value pad(String text, const Arguments& arguments) {
  const std::size_t wanted = count_argument(arguments[1]);
  const Text filler(arguments[2]);
  if (!filler || wanted == 0) return {};
  const std::size_t length = utf16_length(text);
  if (wanted <= length || filler->empty()) return utf16_slice(text, 0, wanted);
  const std::size_t missing = wanted - length;
  const std::string padding = utf16_slice(repeated(*filler, missing / utf16_length(*filler) + 1), 0, missing);
  return kLeft ? padding + text : text + padding;
}

template <bool kStart, bool kEnd>
Value trim_ends(String text, const Arguments& arguments) {
  const Text given(arguments[1]);
  const std::string_view unwanted = given.or_else(arguments.size() == 1 ? " " : "");
  std::string_view rest = text;
  while (kStart && !rest.empty() && unwanted.find(first_character(rest)) != std::string_view::npos) {
    rest.remove_prefix(first_character(rest).size());
  }
  while (kEnd && !rest.empty()) {
    std::size_t last = rest.size() - 1;
    while (last > 0 && (rest[last] & 0xC0) == 0x80) --last;
    if (unwanted.find(rest.substr(last)) == std::string_view::npos) break;
    rest = rest.substr(0, last);
  }
  return rest;
}

Value parse_in_radix(String text, const Arguments& arguments) {
  const std::int64_t radix = arguments.size() > 1 ? long_or_zero(arguments[1]) : 10;
  if (radix < 2 || radix > 36) return {};
  std::string_view digits = text;
  if (radix == 16 && equal_ignoring_case(digits.substr(0, 2), "0x")) digits.remove_prefix(2);
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  const auto number = whole_text_as<std::int64_t>(digits, static_cast<int>(radix));
  return number ? Value(*number) : Value();
}

Prepared matching(const Regex& regex) {
  return of_text([regex](String text) { return regex.occurs_in(text) ? 1 : 0; });
}

Prepared like(const Arguments& arguments) {
  return matching(Regex::like(arguments[1].as_string(), Text(arguments[2]).or_else("")));
}

Prepared regexp_like(const Arguments& arguments) { return matching(Regex(arguments[1].as_string())); }

Prepared regexp_extract(const Arguments& arguments) {
  return of_text([regex = Regex(arguments[1].as_string()), group = long_or_zero(arguments[2])](String text) {
    const std::string_view found = regex.find_group(text, group).value_or(std::string_view());
    return is_null(found) ? Value() : Value(found);
  });
}

Prepared regexp_replace(const Arguments& arguments) {
  if (arguments[1].is_null() || arguments[2].is_null()) return of_text([](String) { return nullptr; });
  return of_text([regex = Regex(*Text(arguments[1])), replacement = *Text(arguments[2])](String text) {
    return regex.replace_all(text, replacement, kMaxResultBytes);
  });
}

Prepared string_to_array(const Arguments& arguments) {
  return of_text([regex = Regex(Text(arguments[1]).or_else(""))](String text) { return regex.split(text); });
}

Prepared contains(const Arguments& arguments) {
  return of_text([part = arguments[1].as_string()](String text) { return text.find(part) != text.npos ? 1 : 0; });
}

Prepared contains_in_any_case(const Arguments& arguments) {
  return of_text([part = fold_case(arguments[1].as_string())](String text) {
    return fold_case(text).find(part) != std::string::npos ? 1 : 0;
  });
}

template <int kBase, bool kBytes>
Value human_readable(const Arguments& arguments) {
  if (to_number(arguments[0]).is_null()) return {};
  if (!arguments[0].is_number()) fail("expected a number, found {}; cast it first", describe(arguments[0].kind()));
  const std::int64_t decimals = arguments.size() > 1 ? arguments[1].as_long() : 2;
  if (decimals < 0 || decimals > 3) fail("the precision must be from 0 to 3, not {}", decimals);
  std::int64_t number = long_or_zero(arguments[0]);
  if (number > -kBase && number < kBase) return text("{}{}", number, kBytes ? " B" : "");
  const char* prefix = "KMGTPE";
  double scaled = static_cast<double>(number) / kBase;
  for (; std::abs(number / kBase) >= kBase; ++prefix) {
    number /= kBase;
    scaled = (kBase == 1024 ? scaled : static_cast<double>(number)) / kBase;
  }
  return text("{} {}{}{}", round_to_text(scaled, static_cast<int>(decimals)), *prefix, kBase == 1024 ? "i" : "",
              kBytes ? "B" : "");
}

constexpr Function kFunctions[] = {
    {"concat", 0, kAnyCount, Gives::String, concat},
    {"format", 1, kAnyCount, Gives::String, with_text<format>},
    {"strlen", 1, 1, Gives::Long, with_text<length>},
    {"upper", 1, 1, Gives::String, with_text<upper>},
    {"lower", 1, 1, Gives::String, with_text<lower>},
    {"substring", 3, 3, Gives::String, with_text<substring>},
    {"left", 2, 2, Gives::String, with_text<left>},
    {"right", 2, 2, Gives::String, with_text<right>},
    {"strpos", 2, 3, Gives::Long, with_text<position>},
    {"replace", 3, 3, Gives::String, with_text<replace>},
    {"reverse", 1, 1, Gives::String, with_text<reverse>},
    {"repeat", 2, 2, Gives::String, with_text<repeat>},
    {"lpad", 3, 3, Gives::String, with_text<pad<true>>},
    {"rpad", 3, 3, Gives::String, with_text<pad<false>>},
    {"trim", 1, 2, Gives::String, with_text<trim_ends<true, true>>},
    {"ltrim", 1, 2, Gives::String, with_text<trim_ends<true, false>>},
    {"rtrim", 1, 2, Gives::String, with_text<trim_ends<false, true>>},
    {"parse_long", 1, 2, Gives::Long, with_text<parse_in_radix>},
    prepared("like", 2, 3, Gives::Long, like),
    prepared("regexp_like", 2, 2, Gives::Long, regexp_like),
    prepared("regexp_extract", 2, 3, Gives::String, regexp_extract),
    prepared("regexp_replace", 3, 3, Gives::String, regexp_replace),
    prepared("string_to_array", 2, 2, Gives::Strings, string_to_array),
    prepared("contains_string", 2, 2, Gives::Long, contains),
    prepared("icontains_string", 2, 2, Gives::Long, contains_in_any_case),
    {"human_readable_binary_byte_format", 1, 2, Gives::String, human_readable<1024, true>},
    {"human_readable_decimal_byte_format", 1, 2, Gives::String, human_readable<1000, true>},
    {"human_readable_decimal_format", 1, 2, Gives::String, human_readable<1000, false>},
};

}  // namespace

std::span<const Function> string_functions() { return kFunctions; }

}  // namespace ovate
