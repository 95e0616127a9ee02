#include "expression/predicate.h"

#include "column/convert.h"
#include "column/sort.h"

namespace ovate {
namespace {

bool contains(std::span<const KeyRange> ranges, std::int64_t key) {
  const auto found = std::ranges::lower_bound(ranges, key, {}, &KeyRange::last);
  return found != ranges.end() && found->first <= key;
}

template <class T>
Buffer<Truth> test_keys(const Buffer<T>& values, std::span<const KeyRange> ranges) {
  const auto key_of = [](T value) {
    if constexpr (std::is_floating_point_v<T>) return ordered_bits(value);
    return static_cast<std::int64_t>(value);
  };
  Buffer<Truth> verdicts(values.size());
  if (ranges.size() == 1) {
    const auto first = static_cast<std::uint64_t>(ranges[0].first);
    const auto width = static_cast<std::uint64_t>(ranges[0].last) - first;
    std::ranges::transform(values, verdicts.begin(), [=](T value) {
      return truth_of(static_cast<std::uint64_t>(key_of(value)) - first <= width);
    });
  } else {
    std::ranges::transform(values, verdicts.begin(),
                           [=](T value) { return truth_of(contains(ranges, key_of(value))); });
  }
  return verdicts;
}

Truth test_entry(const Predicate& test, std::string_view entry) {
  return is_null(entry) ? test.on_null : truth_of(test.on_string(entry));
}

/// A verdict for each of the column's ids.
Buffer<Truth> test_ids(const Predicate& test, const StringColumn& strings) {
  const Buffer<std::string_view>& entries = strings.table->entries;
  Buffer<Truth> verdicts(strings.ids.size());
  if (entries.size() > 16 * strings.ids.size()) {
    std::ranges::transform(strings.ids, verdicts.begin(),
                           [&](std::uint32_t id) { return test_entry(test, entries[id]); });
    return verdicts;
  }
  constexpr auto kUntested = static_cast<Truth>(3);
  Buffer<Truth> by_id(entries.size(), kUntested);
  std::ranges::transform(strings.ids, verdicts.begin(), [&, known = by_id.data()](std::uint32_t id) {
    return known[id] != kUntested ? known[id] : known[id] = test_entry(test, entries[id]);
  });
  return verdicts;
}

Buffer<Truth> test_strings(const Predicate& test, const StringColumn& strings) {
  Buffer<Truth> by_id = test_ids(test, strings);
  if (!strings.is_multi_value()) return by_id;
  Buffer<Truth> verdicts(strings.rows());
  for (std::size_t row = 0; row < verdicts.size(); ++row) {
    const std::span own(by_id.data() + strings.offsets[row], by_id.data() + strings.offsets[row + 1]);
    verdicts[row] = own.empty() ? test.on_null : std::ranges::max(own);
  }
  return verdicts;
}

template <class T>
Buffer<Truth> test_numbers(const Predicate& test, const Column& column, const NumberColumn<T>& numbers) {
  Buffer<Truth> verdicts;
  if (!test.numbers || std::is_same_v<T, std::uint8_t>) {
    verdicts = test_strings(test, std::get<StringColumn>(*to_strings(ColumnPtr(ColumnPtr(), &column))));
  } else {
    const auto& [longs, floats, doubles] = *test.numbers;
    verdicts = test_keys(numbers.values, std::is_integral_v<T> ? longs : std::is_same_v<T, float> ? floats : doubles);
  }
  const Truth on_null = test.on_null_number.value_or(test.on_null);
  for (std::size_t row = 0; row < numbers.nulls.size(); ++row) {
    verdicts[row] = numbers.nulls[row] != 0 ? on_null : verdicts[row];
  }
  return verdicts;
}

}  // namespace

void append_entries(std::vector<EntryRange>& ranges, EntryRange range) {
  if (range.begin >= range.end) return;
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

Truth Predicate::operator()(const Value& value) const {
  if (value.is_null()) return on_null;
  if (value.is_string()) return truth_of(on_string(value.as_string()));
  if (numbers && value.is_long()) return truth_of(contains(numbers->longs, value.as_long()));
  if (numbers && value.is_double()) return truth_of(contains(numbers->doubles, ordered_bits(value.as_double())));
  if (on_container && value.kind() >= Value::Kind::Array) return truth_of(on_container(value));
  if (!value.is_array()) return truth_of(on_string(java_text(value)));
  Truth greatest = value.as_array().empty() ? on_null : Truth::False;
  for (const Value& item : value.as_array()) greatest = std::max(greatest, (*this)(item));
  return greatest;
}

Buffer<Truth> Predicate::evaluate(const Column& column) const {
  return std::visit(Overloaded{[&](const NullColumn& nulls) { return Buffer<Truth>(nulls.rows, on_null); },
                               [&](const StringColumn& strings) { return test_strings(*this, strings); },
                               [&](const ValueColumn& mixed) {
                                 Buffer<Truth> verdicts(mixed.values.size());
                                 std::ranges::transform(mixed.values, verdicts.begin(), std::cref(*this));
                                 return verdicts;
                               },
                               [&](const auto& typed) { return test_numbers(*this, column, typed); }},
                    column);
}

std::vector<EntryRange> Predicate::entries_at_least(const StringTable& sorted, Truth least) const {
  const std::uint32_t nulls = !sorted.entries.empty() && is_null(sorted.entries[0]) ? 1 : 0;
  std::vector<EntryRange> ranges;
  if (nulls == 1 && on_null >= least) ranges.push_back({0, 1});
  for (const auto [begin, end] : search(std::span(sorted.entries).subspan(nulls))) {
    append_entries(ranges, {begin + nulls, end + nulls});
  }
  return ranges;
}

}  // namespace ovate
