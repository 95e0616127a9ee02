#include <cmath>
#include <quantiles_sketch.hpp>

#include "aggregate/number_input.h"
#include "aggregate/sketch.h"
#include "aggregate/sketch_operations.h"

namespace ovate {
namespace {

using Quantiles = datasketches::quantiles_sketch<double>;
using Numbers = std::vector<double>;

constexpr std::string_view kName = "quantiles";

Quantiles read_sketch(std::string_view bytes) {
  return guard_sketch(kName,
                      [&] { return bytes.empty() ? Quantiles() : Quantiles::deserialize(bytes.data(), bytes.size()); });
}

/// `count` answers, which are NaN if the sketch is empty.
Numbers ask(std::string_view sketch, std::size_t count, const std::function<Numbers(const Quantiles&)>& question) {
  const Quantiles read = read_sketch(sketch);
  return read.is_empty() ? Numbers(count, std::nan("")) : guard_sketch(kName, [&] { return question(read); });
}

Numbers counts_between(const Quantiles& sketch, std::span<const double> split_points) {
  Numbers counts = sketch.get_PMF(split_points.data(), static_cast<std::uint32_t>(split_points.size()));
  for (double& count : counts) count *= static_cast<double>(sketch.get_n());
  return counts;
}

class QuantilesSketch final : public Sketch {
 public:
  explicit QuantilesSketch(int k) : sketch_(static_cast<std::uint16_t>(k)) {}

  void add_text(std::string_view text) override { add_double(parse_double(text).value_or(std::nan(""))); }
  void add_long(std::int64_t number) override { add_double(static_cast<double>(number)); }
  void add_double(double number) override { sketch_.update(number); }
  void merge(std::string_view bytes) override { sketch_.merge(read_sketch(bytes)); }

  std::string serialize() override {
    if (sketch_.is_empty()) return "";
    const auto bytes = sketch_.serialize();
    return {bytes.begin(), bytes.end()};
  }

 private:
  Quantiles sketch_;
};

class QuantilesAccumulator final : public SketchAccumulator {
 public:
  using SketchAccumulator::SketchAccumulator;

 private:
  /// No option says whether text holds numbers or sketches, but the Base64 of a sketch's header does.
  bool holds_sketches(const Column& column) const override {
    const auto* strings = std::get_if<StringColumn>(&column);
    const auto is_sketch = [&](std::uint32_t id) {
      const std::string_view entry = strings->table->entries[id];
      return entry.starts_with("AgMI") || entry.starts_with("AQMI");
    };
    return SketchAccumulator::holds_sketches(column) ||
           (strings != nullptr && std::ranges::any_of(strings->ids, is_sketch));
  }

  void add_values(const ColumnPtr& column, std::span<const std::uint32_t> groups, ConversionReport* report) override {
    const NumberInput<double> input(column, groups, field(), report, std::nan(""));
    for (std::size_t row = 0; row < input.groups().size(); ++row) {
      if (!input.numbers().is_null(row)) sketch_of(input.groups()[row]).add_double(input.numbers().values[row]);
    }
  }
};

}  // namespace

AccumulatorPtr make_quantiles_accumulator(SketchSource source, int k) {
  const auto make = [k] { return std::make_unique<QuantilesSketch>(k); };
  return std::make_unique<QuantilesAccumulator>(std::move(source), SketchKind{kName, make, 192, std::size_t{128} * k});
}

std::int64_t quantiles_count(std::string_view sketch) { return static_cast<std::int64_t>(read_sketch(sketch).get_n()); }

Numbers quantiles_at(std::string_view sketch, std::span<const double> fractions) {
  return ask(sketch, fractions.size(), [&](const Quantiles& read) {
    Numbers values;
    for (const double fraction : fractions) {
      values.push_back(fraction == 0   ? read.get_min_item()
                       : fraction == 1 ? read.get_max_item()
                                       : read.get_quantile(fraction));
    }
    return values;
  });
}

double quantiles_rank(std::string_view sketch, double value) { return quantiles_cdf(sketch, {&value, 1})[0]; }

Numbers quantiles_cdf(std::string_view sketch, std::span<const double> split_points) {
  return ask(sketch, split_points.size() + 1, [&](const Quantiles& read) {
    return read.get_CDF(split_points.data(), static_cast<std::uint32_t>(split_points.size()));
  });
}

Numbers quantiles_histogram(std::string_view sketch, std::span<const double> split_points) {
  return ask(sketch, split_points.size() + 1,
             [&](const Quantiles& read) { return counts_between(read, split_points); });
}

Numbers quantiles_histogram(std::string_view sketch, int bins) {
  if (bins < 2 || bins > 1'000'000) refuse("a histogram needs from 2 to 1000000 bins, not {}", bins);
  return ask(sketch, bins, [&](const Quantiles& read) {
    const double width = (read.get_max_item() - read.get_min_item()) / bins;
    Numbers points;
    for (int i = 1; i < bins && width > 0; ++i) points.push_back(read.get_min_item() + width * i);
    Numbers counts = counts_between(read, points);
    counts.resize(bins);
    return counts;
  });
}

std::string quantiles_summary(std::string_view sketch) { return read_sketch(sketch).to_string(); }

}  // namespace ovate
