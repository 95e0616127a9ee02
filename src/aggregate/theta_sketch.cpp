#include <bit>
#include <optional>
#include <theta_a_not_b.hpp>
#include <theta_intersection.hpp>
#include <theta_sketch.hpp>
#include <theta_union.hpp>

#include "aggregate/sketch.h"
#include "aggregate/sketch_operations.h"
#include "column/sort.h"

namespace ovate {
namespace {

using Compact = datasketches::compact_theta_sketch;

constexpr std::string_view kName = "theta";

Compact read_sketch(std::string_view bytes) {
  if (bytes.empty()) return datasketches::update_theta_sketch::builder().build().compact();
  return Compact::deserialize(bytes.data(), bytes.size());
}

/// Sorts the hashes itself, which is several times as fast as the library does it.
std::string write_sketch(const datasketches::theta_sketch& sketch) {
  if (sketch.is_empty()) return "";
  std::vector<std::uint64_t> hashes;
  hashes.reserve(sketch.get_num_retained());
  for (const std::uint64_t hash : sketch) hashes.push_back(hash);
  sort_keys(hashes);
  const auto bytes = Compact(false, true, sketch.get_seed_hash(), sketch.get_theta64(), std::move(hashes)).serialize();
  return {bytes.begin(), bytes.end()};
}

/// Starts at the library's smallest table.
template <class Built>
Built build(int size) {
  const auto lg_k =
      std::max<int>(std::countr_zero(static_cast<unsigned>(size)), datasketches::theta_constants::MIN_LG_K);
  return typename Built::builder()
      .set_lg_k(static_cast<std::uint8_t>(lg_k))
      .set_resize_factor(datasketches::theta_constants::resize_factor::X4)
      .build();
}

class ThetaSketch final : public Sketch {
 public:
  explicit ThetaSketch(int size) : size_(size) {}

  void add_text(std::string_view text) override {
    if (!text.empty()) values().update(text.data(), text.size());
  }
  void add_long(std::int64_t number) override { values().update(number); }
  void add_double(double number) override { values().update(number); }
  void merge(std::string_view bytes) override {
    if (!merged_) merged_ = std::make_unique<datasketches::theta_union>(build<datasketches::theta_union>(size_));
    merged_->update(read_sketch(bytes));
  }

  /// Only a union's result is cut to the nominal size, as Druid's sketches are.
  std::string serialize() const override {
    if (!values_) return merged_ ? write_sketch(merged_->get_result(false)) : "";
    if (!merged_ && std::cmp_less_equal(values_->get_num_retained(), size_)) return write_sketch(*values_);
    datasketches::theta_union all = merged_ ? *merged_ : build<datasketches::theta_union>(size_);
    all.update(*values_);
    return write_sketch(all.get_result(false));
  }

 private:
  datasketches::update_theta_sketch& values() {
    if (!values_) values_.emplace(build<datasketches::update_theta_sketch>(size_));
    return *values_;
  }

  int size_;
  std::optional<datasketches::update_theta_sketch> values_;
  std::unique_ptr<datasketches::theta_union> merged_;
};

}  // namespace

AccumulatorPtr make_theta_accumulator(SketchSource source, int size) {
  const auto make = [size] { return std::make_unique<ThetaSketch>(size); };
  return std::make_unique<SketchAccumulator>(std::move(source), SketchKind{kName, make, 384, std::size_t{16} * size});
}

DistinctCount theta_estimate(std::string_view sketch, int deviations) {
  return guard_sketch(kName, [&] {
    const Compact read = read_sketch(sketch);
    const auto count = static_cast<std::uint8_t>(deviations);
    return DistinctCount{read.get_estimate(), read.get_lower_bound(count), read.get_upper_bound(count)};
  });
}

std::string theta_combine(SetOperation operation, std::span<const std::string_view> sketches, int size) {
  return guard_sketch(kName, [&]() -> std::string {
    if (operation == SetOperation::Union || sketches.empty()) {
      ThetaSketch all(size);
      for (const std::string_view sketch : sketches) all.merge(sketch);
      return all.serialize();
    }
    if (operation == SetOperation::Intersect) {
      datasketches::theta_intersection common;
      for (const std::string_view sketch : sketches) common.update(read_sketch(sketch));
      return write_sketch(common.get_result(false));
    }
    Compact rest = read_sketch(sketches[0]);
    for (const std::string_view sketch : sketches.subspan(1))
      rest = datasketches::theta_a_not_b().compute(rest, read_sketch(sketch));
    return write_sketch(rest);
  });
}

std::string theta_summary(std::string_view sketch) {
  return guard_sketch(kName, [&] { return read_sketch(sketch).to_string(); });
}

}  // namespace ovate
