// What each of Druid's filters on one column accepts.

#include <absl/container/flat_hash_set.h>

#include <cmath>

#include "base/strings.h"
#include "column/convert.h"
#include "column/sort.h"
#include "expression/coercion.h"
#include "expression/predicate.h"
#include "expression/regex.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Entries = std::span<const std::string_view>;

/// The number of entries before `text`, or up to and with it.
std::uint32_t count_before(Entries entries, std::string_view text, bool with_equal) {
  const auto is_before = [&](std::string_view entry) { return compare_as_java(entry, text) < (with_equal ? 1 : 0); };
  return static_cast<std::uint32_t>(std::ranges::partition_point(entries, is_before) - entries.begin());
}

void accept_strings(Predicate& test, std::span<const Value> values) {
  auto wanted = std::make_shared<absl::flat_hash_set<std::string>>();
  for (const Value& value : values) {
    if (value.is_string()) wanted->insert(value.as_string());
  }
  test.on_string = [wanted](std::string_view text) { return wanted->contains(text); };
  test.search = [wanted](Entries entries) {
    std::vector<EntryRange> ranges;
    for (const std::string& text : *wanted) {
      const std::uint32_t id = count_before(entries, text, false);
      if (id < entries.size() && entries[id] == text) ranges.push_back({id, id + 1});
    }
    std::ranges::sort(ranges, {}, &EntryRange::begin);
    return ranges;
  };
}

/// Text is read exactly where it is a long.
Value exact_number(const Value& value) {
  if (!value.is_string()) return to_number(value);
  if (const auto whole = parse_exact_long(value.as_string())) return *whole;
  const auto number = parse_double(value.as_string());
  return number ? Value(*number) : Value();
}

double as_float(double number) { return static_cast<float>(number); }

/// The closed end of a range of longs: the nearest long that lies inside `end`, in the direction `inward`.
std::optional<std::int64_t> long_inside(const Value& end, bool open, int inward) {
  if (end.is_null()) return inward > 0 ? INT64_MIN : INT64_MAX;
  std::int64_t nearest = 0;
  if (end.is_long()) {
    nearest = end.as_long();
  } else {
    const double number = end.as_double();
    const double whole = inward > 0 ? std::ceil(number) : std::floor(number);
    if (std::isnan(number) || (inward > 0 ? whole >= 0x1p63 : whole < -0x1p63)) return std::nullopt;
    nearest = truncate_to_long(whole);
    open = open && static_cast<double>(nearest) == number;
  }
  return open && __builtin_add_overflow(nearest, inward, &nearest) ? std::nullopt : std::optional(nearest);
}

void add_keys(std::vector<KeyRange>& ranges, const Value& lower, const Value& upper, const ValueRange& openness) {
  const auto first = long_inside(lower, openness.lower_open, 1);
  const auto last = long_inside(upper, openness.upper_open, -1);
  if (first && last && *first <= *last) ranges.push_back({*first, *last});
}

/// `rounds_to_float`: a float is compared with the float nearest to an end, and not with the end itself.
void add_numbers(Predicate::Numbers& numbers, const ValueRange& range, bool rounds_to_float = true) {
  const auto bits = [](const Value& end, bool narrow) {
    return end.is_null() ? end : Value(ordered_bits(narrow ? as_float(end.as_double()) : end.as_double()));
  };
  add_keys(numbers.longs, range.lower, range.upper, range);
  add_keys(numbers.floats, bits(range.lower, rounds_to_float), bits(range.upper, rounds_to_float), range);
  add_keys(numbers.doubles, bits(range.lower, false), bits(range.upper, false), range);
}

void accept_numbers(Predicate& test, std::span<const Value> values, Value (*read)(const Value&)) {
  Predicate::Numbers& numbers = test.numbers.emplace();
  for (const Value& value : values) {
    if (const Value number = read(value); !number.is_null()) add_numbers(numbers, {number, number});
  }
  for (auto* ranges : {&numbers.longs, &numbers.floats, &numbers.doubles})
    std::ranges::sort(*ranges, {}, &KeyRange::first);
}

/// Makes a test of numbers read text as `type`.
void test_strings_as_numbers(Predicate& test, Kind type) {
  test.on_string = [of_numbers = test, type](std::string_view text) {
    if (const auto whole = type == Kind::Long ? parse_exact_long(text) : std::nullopt) {
      return of_numbers(*whole) == Truth::True;
    }
    const auto number = parse_double(text);
    return number && of_numbers(*number) == Truth::True;
  };
}

/// `order` compares the value in question with an end.
template <class Order>
bool lies_in(const ValueRange& range, const Order& order) {
  return (range.lower.is_null() || order(range.lower) >= (range.lower_open ? 1 : 0)) &&
         (range.upper.is_null() || order(range.upper) <= (range.upper_open ? -1 : 0));
}

void accept_string_range(Predicate& test, const ValueRange& range, StringOrder order) {
  test.on_string = [=](std::string_view text) {
    return lies_in(range, [&](const Value& end) { return compare_strings(order, text, end.as_string()); });
  };
  if (order != StringOrder::Lexicographic) return;
  test.search = [range](Entries entries) {
    EntryRange found{0, static_cast<std::uint32_t>(entries.size())};
    if (!range.lower.is_null()) found.begin = count_before(entries, range.lower.as_string(), range.lower_open);
    if (!range.upper.is_null()) found.end = count_before(entries, range.upper.as_string(), !range.upper_open);
    return std::vector{found};
  };
}

bool has_null(std::span<const Value> values) { return std::ranges::any_of(values, &Value::is_null); }

/// Whether `wanted` is `found`, once it is cast to that one's type.
bool equals_as_typed(const Value& found, const Value& wanted) {
  const Value stored = canonical(found);
  return cast_exactly(wanted, type_of(stored).value_or(stored.is_array() ? Kind::StringArray : Kind::Json)) == stored;
}

}  // namespace

Predicate test_among_texts(std::span<const Value> texts) {
  Predicate test{.on_null = has_null(texts) ? Truth::True : Truth::Unknown};
  accept_strings(test, texts);
  accept_numbers(test, texts, exact_number);
  return test;
}

Predicate test_among_values(std::span<const Value> values, Kind type) {
  Predicate test{.on_null = has_null(values) ? Truth::True : Truth::Unknown};
  accept_numbers(test, values, to_number);
  if (ColumnType{type}.is_number()) {
    test_strings_as_numbers(test, type);
  } else {
    Value::Array texts;
    for (const Value& value : values) texts.push_back(try_cast(value, Kind::String).value_or(Value()));
    accept_strings(test, texts);
  }
  test.on_container = [wanted = Value::Array(values.begin(), values.end())](const Value& found) {
    return std::ranges::any_of(
        wanted, [&](const Value& value) { return value.kind() == found.kind() && equals_as_typed(found, value); });
  };
  return test;
}

Predicate test_range(const ValueRange& range, Kind type) {
  Predicate test;
  test.on_container = [range, type](const Value& found) {
    const Kind stored = type_of(found).value_or(array_type(type));
    const Kind common = item_type(stored) == Kind::String ? Kind::StringArray : array_type(wider_type(stored, type));
    return found.is_array() && lies_in(range, [&](const Value& end) {
             return compare_values(cast_value(found, common), cast_value(end, common));
           });
  };
  if (type == Kind::String) {
    accept_string_range(test, range, StringOrder::Lexicographic);
  } else if (ColumnType{type}.is_number()) {
    add_numbers(test.numbers.emplace(), range, false);
    accept_string_range(test, {to_text(range.lower), to_text(range.upper), range.lower_open, range.upper_open},
                        StringOrder::Numeric);
  } else {
    test.on_string = [of_array = test.on_container](std::string_view text) { return of_array(Value::array({text})); };
  }
  return test;
}

Predicate test_bound(const ValueRange& range, StringOrder order) {
  Predicate test{.on_null_number = Truth::Unknown};
  // Among strings, null is simply the least value.
  test.on_null = range.lower.is_null()                 ? Truth::True
                 : order == StringOrder::Lexicographic ? Truth::Unknown
                                                       : Truth::False;
  accept_string_range(test, range, order);
  if (order != StringOrder::Numeric) return test;
  // Text that is no number comes before every number.
  const Value upper = exact_number(range.upper);
  test.numbers.emplace();
  if (upper.is_null() == range.upper.is_null()) {
    add_numbers(*test.numbers, {exact_number(range.lower), upper, range.lower_open, range.upper_open});
  }
  return test;
}

Predicate test_like(std::string_view pattern, std::string_view escape) {
  Predicate test;
  test.on_string = [regex = Regex::like(pattern, escape)](std::string_view text) { return regex.occurs_in(text); };
  const std::size_t plain = std::min(pattern.find_first_of("%_"), escape.empty() ? pattern.npos : pattern.find(escape));
  const bool is_prefix = plain != pattern.npos && pattern.substr(plain) == "%" && escape != "%";
  test.search = [prefix = std::string(pattern.substr(0, plain)), is_prefix, passes = test.on_string](Entries entries) {
    const std::uint32_t begin = count_before(entries, prefix, false);
    const auto has_prefix = [&](std::string_view entry) { return entry.starts_with(prefix); };
    const auto end = static_cast<std::uint32_t>(
        std::partition_point(entries.begin() + begin, entries.end(), has_prefix) - entries.begin());
    if (is_prefix) return std::vector<EntryRange>{{begin, end}};
    std::vector<EntryRange> ranges;
    for (std::uint32_t id = begin; id < end; ++id) {
      if (passes(entries[id])) append_entries(ranges, {id, id + 1});
    }
    return ranges;
  };
  return test;
}

Predicate test_null() {
  const Value null;
  return test_among_values({&null, 1}, Kind::String);
}

Predicate test_has_item(const Value& item, Kind type) {
  Predicate test = test_among_values({&item, 1}, type);
  test.on_null = Truth::Unknown;
  test.on_container = [item](const Value& found) {
    return found.is_array() &&
           std::ranges::any_of(found.as_array(), [&](const Value& each) { return equals_as_typed(each, item); });
  };
  return test;
}

}  // namespace ovate
