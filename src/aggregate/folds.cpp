// Count, sum, min, max and mean.

#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "aggregate/accumulators.h"
#include "aggregate/number_input.h"
#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

/// Whether all rows go to one group, as they mostly do in a timeseries. Its total can then stay in a register.
bool is_one_group(std::span<const std::uint32_t> groups) {
  return !groups.empty() && groups.front() == groups.back() &&
         std::memcmp(groups.data(), groups.data() + 1, groups.size_bytes() - sizeof(std::uint32_t)) == 0;
}

class CountAccumulator final : public Accumulator {
 public:
  void grow(std::size_t groups) override { counts_.resize(std::max(groups, counts_.size()), 0); }
  void reserve(std::size_t groups) override { counts_.reserve(groups); }

  void add(const Batch& /*rows*/, std::span<const std::uint32_t> groups, ConversionReport* /*report*/) override {
    std::int64_t* counts = counts_.data();
    if (is_one_group(groups)) {
      counts[groups[0]] += std::ssize(groups);
    } else {
      for (const std::uint32_t group : groups) ++counts[group];
    }
  }

  void merge(const Column& partial, std::span<const std::uint32_t> groups) override {
    const NumberInput<std::int64_t> input(borrow(partial), groups, "", nullptr);
    const std::int64_t* values = input.numbers().values.data();
    for (const std::uint32_t group : input.groups()) counts_[group] += *values++;
  }

  Column finish() override { return LongColumn{std::move(counts_)}; }
  std::size_t allocated_bytes() const override { return std::span(counts_).size_bytes(); }

 private:
  Buffer<std::int64_t> counts_;
};

template <class T, Fold kFold>
class FoldAccumulator final : public Accumulator {
 public:
  explicit FoldAccumulator(NumberSource source) : source_(std::move(source)) {}

  void grow(std::size_t groups) override {
    if (groups <= totals_.values.size()) return;
    totals_.values.resize(groups, identity());
    totals_.nulls.resize(groups, 1);
  }

  void reserve(std::size_t groups) override {
    totals_.values.reserve(groups);
    totals_.nulls.reserve(groups);
  }

  std::optional<Batch> read_ahead(const Batch& rows, ConversionReport& report) const override {
    if (source_.expression) return std::nullopt;
    const std::string& field = source_.field;
    return Batch{rows.rows, {{field, to_numbers<T>(rows[field], field, NumberUse::Metric, report)}}};
  }

  void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) override {
    if (!source_.expression) return fold({rows[source_.field], groups, source_.field, report, identity()});
    const ColumnPtr results = report != nullptr
                                  ? source_.expression->evaluate_input(rows, source_.name, report->bad_values)
                                  : source_.expression->evaluate(rows);
    // In a query, an expression's text that is no number is null.
    const bool is_text = report == nullptr && std::holds_alternative<StringColumn>(*results);
    fold({is_text ? cast_column(results, number_type<T>()) : results, groups, source_.name, report});
  }

  void merge(const Column& partial, std::span<const std::uint32_t> groups) override {
    fold({borrow(partial), groups, source_.name, nullptr});
  }

  Column finish() override {
    if (!carries_.empty()) {
      fail("the sum {} overflows a long; a doubleSum holds larger totals", quoted_excerpt(source_.name));
    }
    NumberColumn<T> totals = std::move(totals_);
    if (totals.nulls.empty() || std::memchr(totals.nulls.data(), 1, totals.nulls.size()) == nullptr) totals.nulls = {};
    if constexpr (kFold != Fold::Sum) {
      for (std::size_t group = 0; group < totals.nulls.size(); ++group) {
        if (totals.nulls[group] != 0) totals.values[group] = 0;
      }
    }
    return totals;
  }

  std::size_t allocated_bytes() const override { return std::span(totals_.values).size_bytes() + totals_.nulls.size(); }
  void allow_overflow() override { wraps_ = true; }

 private:
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    if (kFold == Fold::Sum) return 0;
    if (Limits::has_infinity) return kFold == Fold::Min ? Limits::infinity() : -Limits::infinity();
    return kFold == Fold::Min ? Limits::max() : Limits::min();
  }

  [[gnu::always_inline]] T combine(T total, T value, std::uint32_t group) {
    if constexpr (kFold == Fold::Sum && std::is_integral_v<T>) {
      if (__builtin_add_overflow(total, value, &total)) [[unlikely]]
        carry(group, value < 0 ? -1 : 1);
      return total;
    } else if constexpr (kFold == Fold::Sum) {
      return total + value;
    } else {
      if constexpr (std::is_floating_point_v<T>) {
        // As in Java, NaN wins, and -0.0 is less than 0.0.
        if (std::isnan(value) || (value == 0 && total == 0)) [[unlikely]]
          return std::isnan(value) || std::signbit(value) == (kFold == Fold::Min) ? value : total;
      }
      return kFold == Fold::Min ? std::min(total, value) : std::max(total, value);
    }
  }

  /// A sum may leave the range of a long and come back.
  [[gnu::noinline]] void carry(std::uint32_t group, int direction) {
    if (wraps_) return;
    carries_[group] += direction;
    if (carries_[group] == 0) carries_.erase(group);
  }

  void fold(const NumberInput<T>& input) {
    const std::span<const std::uint32_t> groups = input.groups();
    const T* values = input.numbers().values.data();
    const std::uint8_t* nulls = input.numbers().nulls.data();
    T* totals = totals_.values.data();
    std::uint8_t* is_empty = totals_.nulls.data();
    const auto fold_row = [&](std::size_t row) {
      const std::uint32_t group = groups[row];
      totals[group] = combine(totals[group], values[row], group);
      is_empty[group] = 0;
    };
    if (!input.numbers().nulls.empty()) {
      for (std::size_t row = 0; row < groups.size(); ++row) {
        if (nulls[row] == 0) fold_row(row);
      }
    } else if (is_one_group(groups)) {
      const std::uint32_t group = groups[0];
      T total = totals[group];
      for (std::size_t row = 0; row < groups.size(); ++row) total = combine(total, values[row], group);
      totals[group] = total;
      is_empty[group] = 0;
    } else {
      for (std::size_t row = 0; row < groups.size(); ++row) fold_row(row);
    }
  }

  NumberSource source_;
  NumberColumn<T> totals_;
  std::map<std::uint32_t, std::int64_t> carries_;
  bool wraps_ = false;
};

/// Stored as its bytes, as in Druid.
struct Mean {
  double sum = 0;
  std::int64_t count = 0;
};

Mean read_mean(const Value& stored) {
  Mean mean;
  if (stored.is_null()) return mean;
  if (stored.as_string().size() != sizeof mean) fail("a value of doubleMean does not hold a sum and a count");
  std::memcpy(static_cast<void*>(&mean), stored.as_string().data(), sizeof mean);
  return mean;
}

class MeanAccumulator final : public Accumulator {
 public:
  explicit MeanAccumulator(std::string field) : field_(std::move(field)) {}

  void grow(std::size_t groups) override { means_.resize(std::max(groups, means_.size()), {}); }

  void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) override {
    const NumberInput<double> input(rows[field_], groups, field_, report);
    const DoubleColumn& numbers = input.numbers();
    for (std::size_t row = 0; row < input.groups().size(); ++row) {
      include(input.groups()[row], {numbers.values[row], numbers.is_null(row) ? 0 : 1});
    }
  }

  void merge(const Column& partial, std::span<const std::uint32_t> groups) override {
    for (std::size_t row = 0; row < groups.size(); ++row) include(groups[row], read_mean(value_at(partial, row)));
  }

  Column finish() override {
    ValueColumn stored;
    for (const Mean& mean : std::exchange(means_, {})) {
      const auto bytes = std::bit_cast<std::array<char, sizeof mean>>(mean);
      stored.values.push_back(Value::bytes({bytes.begin(), bytes.end()}));
    }
    return stored;
  }

  std::size_t allocated_bytes() const override { return means_.allocated_bytes(); }

 private:
  void include(std::uint32_t group, Mean part) {
    means_[group].sum += part.sum;
    means_[group].count += part.count;
  }

  std::string field_;
  Buffer<Mean> means_;
};

template <class T>
AccumulatorPtr make_fold_of(Fold fold, NumberSource source) {
  if (fold == Fold::Sum) return std::make_unique<FoldAccumulator<T, Fold::Sum>>(std::move(source));
  if (fold == Fold::Min) return std::make_unique<FoldAccumulator<T, Fold::Min>>(std::move(source));
  return std::make_unique<FoldAccumulator<T, Fold::Max>>(std::move(source));
}

}  // namespace

AccumulatorPtr make_count_accumulator() { return std::make_unique<CountAccumulator>(); }

AccumulatorPtr make_fold_accumulator(Fold fold, ColumnType::Kind type, NumberSource source) {
  if (type == ColumnType::Kind::Long) return make_fold_of<std::int64_t>(fold, std::move(source));
  if (type == ColumnType::Kind::Float) return make_fold_of<float>(fold, std::move(source));
  return make_fold_of<double>(fold, std::move(source));
}

AccumulatorPtr make_mean_accumulator(std::string field) { return std::make_unique<MeanAccumulator>(std::move(field)); }

Value finalize_mean(const Value& stored) {
  const Mean mean = read_mean(stored);
  return mean.count == 0 ? 0.0 : mean.sum / static_cast<double>(mean.count);
}

}  // namespace ovate
