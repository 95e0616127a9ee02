// Text to numbers and values to text, as Java does them.

#include <fast_float/fast_float.h>

#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "base/whole_text.h"
#include "column/convert.h"
#include "column/sort.h"

namespace ovate {
namespace {

template <class Items, class Print>
std::string bracketed(char open, const Items& items, Print print, char close) {
  std::string out(1, open);
  for (const auto& item : items) {
    if (&item != items.data()) out += ", ";
    out += print(item);
  }
  return out + close;
}

template <class T>
StringColumn numbers_as_strings(const NumberColumn<T>& numbers) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  Buffer<Wide> wide(numbers.values.size());
  std::ranges::copy(numbers.values, wide.begin());
  auto [distinct, ids] = rank_numbers(std::span<const Wide>(wide));

  auto table = std::make_shared<StringTable>();
  table->padded = true;
  for (const Wide number : distinct) {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      table->entries.push_back(table->arena.copy(number != 0 ? "true" : "false"));
    } else {
      table->entries.push_back(table->arena.copy(number_text(static_cast<T>(number))));
    }
  }
  if (!numbers.nulls.empty()) table->entries.push_back({});
  for (std::size_t row = 0; row < numbers.nulls.size(); ++row) {
    if (numbers.nulls[row] != 0) ids[row] = static_cast<std::uint32_t>(distinct.size());
  }
  return {std::move(table), std::move(ids)};
}

StringColumn values_as_strings(const ValueColumn& mixed) {
  auto table = std::make_shared<StringTable>();
  table->padded = true;
  const auto add = [&](const Value& value) {
    if (value.is_null()) return table->entries.push_back({});
    table->entries.push_back(value.is_string() ? table->arena.copy(value.as_string())
                                               : table->arena.copy(java_text(value)));
  };
  Buffer<std::uint32_t> offsets{0};
  bool has_arrays = false;
  for (const Value& value : mixed.values) {
    if (value.is_array()) {
      has_arrays = true;
      std::ranges::for_each(value.as_array(), add);
    } else {
      add(value);
    }
    offsets.push_back(static_cast<std::uint32_t>(table->entries.size()));
  }
  StringColumn strings = StringColumn::of_entries(std::move(table));
  if (has_arrays) strings.offsets = std::move(offsets);
  return with_sorted_table(std::move(strings));
}

StringColumn nulls_as_strings(const NullColumn& nulls) {
  auto table = std::make_shared<StringTable>();
  table->entries.push_back({});
  table->sorted = true;
  return {std::move(table), Buffer<std::uint32_t>(nulls.rows, 0)};
}

}  // namespace

ColumnPtr to_strings(const ColumnPtr& field) {
  return std::visit(Overloaded{[&](const StringColumn&) { return field; },
                               [](const NullColumn& nulls) { return share(nulls_as_strings(nulls)); },
                               [](const ValueColumn& mixed) { return share(values_as_strings(mixed)); },
                               [](const auto& numbers) { return share(numbers_as_strings(numbers)); }},
                    *field);
}

std::string java_text(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Null:
      return "null";
    case Value::Kind::Bool:
      return value.as_bool() ? "true" : "false";
    case Value::Kind::Long:
      return number_text(value.as_long());
    case Value::Kind::Double:
      return number_text(value.as_double());
    case Value::Kind::String:
      return value.as_string();
    case Value::Kind::Bytes:
      return encode_base64(value.as_string());
    case Value::Kind::Array:
      return bracketed('[', value.as_array(), java_text, ']');
    default:
      return bracketed(
          '{', value.as_object(), [](const auto& member) { return member.first + '=' + java_text(member.second); },
          '}');
  }
}

std::optional<std::int64_t> parse_long(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) text.remove_prefix(1);
  return whole_text_as<std::int64_t>(text);
}

std::optional<std::int64_t> parse_exact_long(std::string_view text) {
  if (const auto plain = parse_long(text)) return plain;
  // A double would round the digits, so the point is moved in the text.
  const std::size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  const auto exponent = exponent_at == text.size() ? 0 : parse_long(text.substr(exponent_at + 1));
  if (!exponent || *exponent < -1000 || *exponent > 1000) return std::nullopt;
  std::string digits(text.substr(0, exponent_at));
  std::int64_t zeros = *exponent;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    if (point + 1 < digits.size() && !is_digit(digits[point + 1])) return std::nullopt;
    digits.erase(point, 1);
    zeros -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.empty() || !is_digit(digits.back())) return std::nullopt;
  if (parse_long(digits) == 0) return 0;
  for (; zeros < 0 && digits.ends_with('0'); ++zeros) digits.pop_back();
  return zeros < 0 ? std::nullopt : parse_long(digits.append(static_cast<std::size_t>(zeros), '0'));
}

std::optional<double> parse_double(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.')) {
    if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
    return text == "Infinity" ? std::optional(sign * HUGE_VAL) : std::nullopt;
  }
  double number = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument) return std::nullopt;
  const bool has_suffix = end + 1 == text.end() && std::string_view("dDfF").find(*end) != std::string_view::npos;
  return end == text.end() || has_suffix ? std::optional(sign * number) : std::nullopt;
}

std::int64_t truncate_to_long(double number) {
  if (std::abs(number) < 0x1p63) return static_cast<std::int64_t>(number);
  if (std::isnan(number)) return 0;
  return number < 0 ? std::numeric_limits<std::int64_t>::min() : std::numeric_limits<std::int64_t>::max();
}

bool is_null_marker(std::string_view text) {
  return text == "NA" || text == "N/A" || text == "null" || text == "NULL" || text == "\\N";
}

std::string describe_bad_value(const BadValue& bad) {
  if (bad.value.is_null()) return text("column {}: the value {}", quoted_excerpt(bad.column), bad.reason);
  const std::string value = bad.value.is_string() ? bad.value.as_string() : to_json(bad.value);
  return text("column {}: the value {} {}", quoted_excerpt(bad.column), quoted_excerpt(value), bad.reason);
}

}  // namespace ovate
