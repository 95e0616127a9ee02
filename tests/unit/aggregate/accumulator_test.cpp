#include <numeric>
#include <random>

#include "aggregate/accumulators.h"
#include "aggregate/sketch_operations.h"
#include "error_message.h"
#include "expression/filters.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Maker = std::function<AccumulatorPtr()>;

Buffer<std::uint32_t> count_to(std::size_t count, std::uint32_t first = 0) {
  Buffer<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Column accumulate(const AccumulatorPtr& accumulator, const Batch& rows, std::span<const std::uint32_t> groups,
                  std::size_t count) {
  accumulator->grow(count);
  accumulator->add(rows, groups, nullptr);
  return accumulator->finish();
}

Value total(const AccumulatorPtr& accumulator, std::vector<Value> values) {
  const Batch rows{values.size(), {{"v", share(column_of(std::move(values)))}}};
  return value_at(accumulate(accumulator, rows, Buffer<std::uint32_t>(rows.rows, 0), 1), 0);
}

AccumulatorPtr long_sum() { return make_fold_accumulator(Fold::Sum, Kind::Long, {"total", "v"}); }

TEST(Accumulator, MergingPartsEqualsAddingEverything) {
  const auto same = [](const Value& stored) { return stored; };
  const std::pair<Maker, std::function<Value(const Value&)>> kinds[] = {
      {make_count_accumulator, same},
      {long_sum, same},
      {[] { return make_fold_accumulator(Fold::Min, Kind::Float, {"least", "v"}); }, same},
      {[] { return make_fold_accumulator(Fold::Max, Kind::Double, {"most", "v"}); }, same},
      {[] { return make_mean_accumulator("v"); }, same},
      {[] { return make_pick_accumulator({Pick::Which::First, Kind::Float, "v"}); }, same},
      {[] { return make_pick_accumulator({Pick::Which::Last, Kind::String, "v"}); }, same},
      {[] { return make_hyper_unique_accumulator({"v"}); }, same},
      {[] { return make_theta_accumulator({"v"}, 64); }, same},
      {[] { return make_hll_accumulator({"v"}, {.lg_k = 14}); },
       [](const Value& sketch) { return hll_estimate(sketch.as_string()).estimate; }},
      {[] { return make_quantiles_accumulator({"v"}, 1024); },
       [](const Value& sketch) { return quantiles_rank(sketch.as_string(), 0); }},
  };
  std::mt19937 random(5);
  for (const std::size_t rows : {1, 7, 200, 2000}) {
    constexpr std::size_t kGroups = 4;
    std::vector<Value> values;
    std::vector<Value> times;
    Buffer<std::uint32_t> groups;
    while (groups.size() < rows) {
      values.push_back(random() % 5 == 0 ? Value() : Value(static_cast<int>(random() % 1000) - 500));
      times.emplace_back(random() % 50);
      groups.push_back(random() % (kGroups - 1));
    }
    const Batch batch{rows, {{"v", share(column_of(values))}, {"__time", share(column_of(times))}}};
    for (const auto& [make, answer] : kinds) {
      const AccumulatorPtr merged = make();
      merged->grow(kGroups);
      for (std::uint32_t first = 0, count = 0; first < rows; first += count) {
        count = std::min<std::size_t>(1 + random() % 300, rows - first);
        const Batch part = take(batch, count_to(count, first));
        merged->merge(accumulate(make(), part, {&groups[first], count}, kGroups), count_to(kGroups));
      }
      const Column got = merged->finish();
      const Column expected = accumulate(make(), batch, groups, kGroups);
      for (std::size_t group = 0; group < kGroups; ++group) {
        EXPECT_EQ(answer(value_at(got, group)), answer(value_at(expected, group))) << rows << " rows";
      }
    }
  }
}

TEST(Accumulator, ALongSumFailsOnlyIfItsTotalOverflows) {
  EXPECT_EQ(total(long_sum(), {INT64_MAX, 5, -6}), Value(INT64_MAX - 1));
  EXPECT_MENTIONS(error_message([] { total(long_sum(), {INT64_MIN, -1}); }), "\"total\" overflows");
  const AccumulatorPtr wrapping = long_sum();
  wrapping->allow_overflow();
  EXPECT_EQ(total(wrapping, {INT64_MAX, 1}), Value(INT64_MIN));
}

TEST(Accumulator, ReportsABadValueAtItsRowThroughAFilter) {
  const Batch rows{3, {{"v", share(column_of({"x", "1", "y"}))}}};
  const FilterPtr filter = make_expression_filter(Expression::parse("v != 'x'"));
  const AccumulatorPtr sum = make_filtered_accumulator(long_sum(), {"v"}, filter);
  ConversionReport report;
  sum->grow(1);
  sum->add(rows, Buffer<std::uint32_t>(3, 0), &report);
  ASSERT_EQ(report.bad_values.size(), 1);
  EXPECT_EQ(report.bad_values[0].row, 2);
}

TEST(Sketch, OfFewValuesIsSmallAndACutOneIsRefused) {
  const Maker makers[] = {
      [] { return make_hyper_unique_accumulator({"v"}); }, [] { return make_hll_accumulator({"v"}, {}); },
      [] { return make_theta_accumulator({"v"}, 16384); }, [] { return make_quantiles_accumulator({"v"}, 128); }};
  for (const Maker& make : makers) {
    const std::string sketch = total(make(), {1, 2, 3}).as_string();
    EXPECT_LT(sketch.size(), 64);
    const Value cut = Value::bytes(sketch.substr(0, sketch.size() - 1));
    EXPECT_MENTIONS(error_message([&] { total(make(), {cut}); }), "a value of the column \"v\" is no");
  }
}

}  // namespace
}  // namespace ovate
