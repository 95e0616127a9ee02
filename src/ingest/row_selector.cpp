#include "ingest/row_selector.h"

#include "base/json.h"
#include "column/convert.h"
#include "column/gather.h"

namespace ovate {
namespace {

/// Stands for a time that is missing or unreadable. It lies outside every chunk.
constexpr Instant kNoTime = std::numeric_limits<Instant>::max();

Instant parse_value(const TimestampSpec& spec, const Value& value) {
  if (value.is_null()) return spec.missing_value.value_or(kNoTime);
  if (value.is_string()) return spec.parser.parse(std::string_view(value.as_string())).value_or(kNoTime);
  if (value.is_long()) return spec.parser.parse(value.as_long()).value_or(kNoTime);
  if (value.is_double()) return spec.parser.parse(value.as_double()).value_or(kNoTime);
  return kNoTime;
}

void parse_texts(const TimestampSpec& spec, std::span<const std::string_view> texts, Instant* times) {
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (is_null(texts[i])) {
      times[i] = spec.missing_value.value_or(kNoTime);
    } else if (i > 0 && !texts[i].empty() && texts[i] == texts[i - 1]) {
      times[i] = times[i - 1];
    } else {
      times[i] = spec.parser.parse(texts[i]).value_or(kNoTime);
    }
  }
}

std::string explain_time(const TimestampSpec& spec, const Value& value, Instant parsed) {
  if (value.is_null()) return "is missing, and the timestampSpec has no missingValue";
  if (parsed != kNoTime) return "is beyond the times that Druid can store";
  return spec.parser.explain_failure(value.is_string() ? value.as_string() : to_json(value));
}

/// The times that a transform named __time gave.
Buffer<Instant> computed_times(const ColumnPtr& computed, BadValues& bad) {
  ConversionReport ignored;
  const ColumnPtr numbers = to_numbers<Instant>(computed, kTimeColumn, NumberUse::Metric, ignored);
  const auto* times = std::get_if<LongColumn>(numbers.get());
  for (std::uint32_t row = 0; row < row_count(*computed); ++row) {
    if (times != nullptr && !times->is_null(row) && kEternity.contains(times->values[row])) continue;
    bad.push_back({row, std::string(kTimeColumn), value_at(*computed, row), "that the transform gave is not a time"});
  }
  return times != nullptr ? times->values : Buffer<Instant>(row_count(*computed), 0);
}

}  // namespace

SelectedRows SelectedRows::subset(std::span<const std::uint32_t> rows) const {
  return {take(fields, rows), input_fields, gather(times, rows), gather(input_rows, rows)};
}

LongColumn RowSelector::parse_times(const Column& field, BadValues& bad) {
  const TimestampSpec& spec = schema_.timestamp;
  const std::size_t rows = row_count(field);
  LongColumn times{Buffer<Instant>(rows)};
  const auto* strings = std::get_if<StringColumn>(&field);
  if (strings != nullptr && !strings->is_multi_value()) {
    parsed_texts_.map(*strings, times.values.data(), [&](std::span<const std::string_view> texts, Instant* parsed) {
      parse_texts(spec, texts, parsed);
      return true;
    });
  } else if (const auto* longs = std::get_if<LongColumn>(&field)) {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t number = longs->values[row];
      const std::optional<Instant> time = longs->is_null(row) ? spec.missing_value
                                          : longs->is_time    ? number
                                                              : spec.parser.parse(number);
      times.values[row] = time.value_or(kNoTime);
    }
  } else {
    for (std::size_t row = 0; row < rows; ++row) times.values[row] = parse_value(spec, value_at(field, row));
  }
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (kEternity.contains(times.values[row])) continue;
    const Value value = value_at(field, row);
    bad.push_back({row, spec.column, value, explain_time(spec, value, times.values[row])});
    times.set_null(row);
  }
  return times;
}

SelectedRows RowSelector::select(Batch input) {
  const std::size_t rows = input.rows;
  const TransformSpec& transform = schema_.transform;
  BadValues bad;
  const ColumnPtr parsed = share(parse_times(*input[schema_.timestamp.column], bad));
  SelectedRows all{.input_fields = input.columns.size(), .times = std::get<LongColumn>(*parsed).values};
  all.input_rows = row_numbers(rows);
  input.set(kTimeColumn, parsed);
  all.fields = transform.transforms.empty() ? std::move(input) : transform.apply(input, bad);
  if (const ColumnPtr time = all.fields[kTimeColumn]; time != parsed) {
    all.times = computed_times(time, bad);
    all.fields.set(kTimeColumn, share(LongColumn{all.times}));
  }

  // A row with several faults is reported for its first.
  std::ranges::stable_sort(bad, {}, &BadValue::row);
  bad.erase(std::ranges::unique(bad, {}, &BadValue::row).begin(), bad.end());
  Buffer<std::uint32_t> kept = transform.filter ? transform.passing_rows(all.fields) : all.input_rows;
  const auto drop = [&](const auto& unwanted) {
    const std::size_t before = kept.size();
    kept.resize(std::remove_if(kept.begin(), kept.end(), unwanted) - kept.begin());
    return before - kept.size();
  };
  if (!bad.empty()) drop([&](std::uint32_t row) { return std::ranges::binary_search(bad, row, {}, &BadValue::row); });
  const std::size_t filtered = rows - bad.size() - kept.size();
  const std::size_t outside = drop([&](std::uint32_t row) { return !chunks_.is_wanted(all.times[row]); });

  SelectedRows selected = kept.size() == rows ? std::move(all) : all.subset(kept);
  selected.unparseable = std::move(bad);
  selected.filtered = filtered;
  selected.outside_intervals = outside;
  chunks_.truncate(selected.times);
  return selected;
}

}  // namespace ovate
