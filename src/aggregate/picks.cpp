// First, last and any.

#include "aggregate/accumulators.h"
#include "base/error.h"
#include "base/strings.h"
#include "column/timed_pair.h"
#include "time/interval.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Which = Pick::Which;

const ValueColumn* as_pairs(const Column& column) {
  const auto* mixed = std::get_if<ValueColumn>(&column);
  return mixed != nullptr && std::ranges::any_of(mixed->values, &Value::is_bytes) ? mixed : nullptr;
}

class PickAccumulator final : public Accumulator {
 public:
  explicit PickAccumulator(Pick pick) : pick_(std::move(pick)) {}

  void grow(std::size_t groups) override {
    if (groups <= values_.size()) return;
    times_.resize(groups, pick_.which == Which::Last ? kMinInstant : kMaxInstant);
    winners_.resize(groups, kNoRow);
    values_.resize(groups);
  }

  void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) override {
    const ColumnPtr field = rows[pick_.field];
    if (as_pairs(*field) != nullptr) return merge(*field, groups);
    const ColumnPtr values = read(field, report);
    const ColumnPtr time_column = cast_column(rows[pick_.time_field], {Kind::Long});
    const auto& times = std::get<LongColumn>(*time_column);
    const auto* strings = report != nullptr ? std::get_if<StringColumn>(values.get()) : nullptr;
    offer(
        groups,
        [&](std::size_t row) -> std::optional<Instant> {
          if (pick_.which == Which::Any) return 0;
          // Druid's ingestion passes over null strings, though not over null numbers.
          const bool is_skipped = strings != nullptr && !strings->is_multi_value() && is_null(strings->text(row));
          return is_skipped || times.is_null(row) ? std::nullopt : std::optional(times.values[row]);
        },
        [&](std::size_t row) { return value_at(*values, row); });
  }

  void merge(const Column& partial, std::span<const std::uint32_t> groups) override {
    const bool is_any = pick_.which == Which::Any;
    offer(
        groups,
        [&](std::size_t row) -> std::optional<Instant> {
          const Value stored = value_at(partial, row);
          if (stored.is_null()) return std::nullopt;
          return is_any ? -1 : TimedPair::of(stored).time;
        },
        [&](std::size_t row) {
          return is_any ? value_at(partial, row) : TimedPair::of(value_at(partial, row)).value_as(pick_.type);
        });
  }

  Column finish() override {
    std::vector<Value> values = std::exchange(values_, {});
    const Buffer<Instant> times = std::move(times_);
    winners_ = {};
    text_bytes_ = 0;
    if (pick_.which == Which::Any) return *cast_column(share(column_of(std::move(values))), {pick_.type});
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = TimedPair::bytes_for(times[i], values[i], pick_.type);
    return ValueColumn{std::move(values)};
  }

  std::size_t allocated_bytes() const override {
    return times_.allocated_bytes() + winners_.allocated_bytes() + values_.capacity() * sizeof(Value) + text_bytes_;
  }

 private:
  static constexpr std::uint32_t kNoRow = UINT32_MAX;

  ColumnPtr read(const ColumnPtr& field, ConversionReport* report) const {
    if (report == nullptr || pick_.type == Kind::String) return cast_column(field, {pick_.type});
    if (pick_.type == Kind::Long) return to_numbers<std::int64_t>(field, pick_.field, NumberUse::Metric, *report);
    if (pick_.type == Kind::Float) return to_numbers<float>(field, pick_.field, NumberUse::Metric, *report);
    return to_numbers<double>(field, pick_.field, NumberUse::Metric, *report);
  }

  /// Compares times alone, and then fetches one value for each group that changed.
  template <class TimeAt>
  void offer(std::span<const std::uint32_t> groups, const TimeAt& time_at,
             const std::function<Value(std::size_t)>& fetch) {
    Buffer<std::uint32_t> changed;
    for (std::uint32_t row = 0; row < groups.size(); ++row) {
      const std::uint32_t group = groups[row];
      const std::optional<Instant> time = time_at(row);
      if (!time || (*time >= times_[group]) != (pick_.which == Which::Last)) continue;
      times_[group] = *time;
      if (std::exchange(winners_[group], row) == kNoRow) changed.push_back(group);
    }
    for (const std::uint32_t group : changed) keep(values_[group], fetch(std::exchange(winners_[group], kNoRow)));
  }

  void keep(Value& kept, Value value) {
    if (value.is_array()) value = pick_.joins_multiple_values ? Value(java_text(value)) : value.as_array()[0];
    if (value.is_string() && value.as_string().size() > pick_.max_string_bytes) {
      value = std::string(cut_between_characters(value.as_string(), pick_.max_string_bytes));
    }
    if (kept.is_string()) text_bytes_ -= kept.as_string().size();
    if (value.is_string()) text_bytes_ += value.as_string().size();
    kept = std::move(value);
  }

  Pick pick_;
  Buffer<Instant> times_;
  Buffer<std::uint32_t> winners_;
  std::vector<Value> values_;
  std::size_t text_bytes_ = 0;
};

}  // namespace

AccumulatorPtr make_pick_accumulator(Pick pick) { return std::make_unique<PickAccumulator>(std::move(pick)); }

}  // namespace ovate
