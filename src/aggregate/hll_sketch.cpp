#include <hll.hpp>

#include "aggregate/sketch.h"
#include "aggregate/sketch_operations.h"
#include "expression/java_string.h"

namespace ovate {
namespace {

constexpr std::string_view kName = "HLL";

datasketches::hll_sketch read_sketch(std::string_view bytes) {
  if (bytes.empty()) return datasketches::hll_sketch(12);
  return datasketches::hll_sketch::deserialize(bytes.data(), bytes.size());
}

datasketches::target_hll_type type_named(std::string_view name) {
  if (name != "HLL_4" && name != "HLL_6" && name != "HLL_8") refuse("tgtHllType must be HLL_4, HLL_6 or HLL_8");
  return name == "HLL_4" ? datasketches::HLL_4 : name == "HLL_6" ? datasketches::HLL_6 : datasketches::HLL_8;
}

class HllSketch final : public Sketch {
 public:
  HllSketch(int lg_k, datasketches::target_hll_type type, bool hashes_utf8)
      : union_(static_cast<std::uint8_t>(lg_k)), type_(type), hashes_utf8_(hashes_utf8) {}

  void add_text(std::string_view text) override {
    if (text.empty()) return;
    if (hashes_utf8_) return union_.update(text.data(), text.size());
    // Kept for the next text, unless this one is long.
    thread_local std::u16string kept;
    std::u16string own;
    std::u16string& wide = text.size() <= 1024 ? kept : own;
    to_utf16(text, wide);
    union_.update(wide.data(), 2 * wide.size());
  }
  void add_long(std::int64_t number) override { union_.update(number); }
  void add_double(double number) override { union_.update(number); }
  void merge(std::string_view bytes) override {
    const datasketches::hll_sketch other = read_sketch(bytes);
    union_.update(other);
  }

  std::string serialize() override {
    if (union_.is_empty()) return "";
    const auto bytes = union_.get_result(type_).serialize_compact();
    return {bytes.begin(), bytes.end()};
  }

 private:
  datasketches::hll_union union_;
  datasketches::target_hll_type type_;
  bool hashes_utf8_;
};

}  // namespace

AccumulatorPtr make_hll_accumulator(SketchSource source, const HllOptions& options) {
  const auto make = [lg_k = options.lg_k, type = type_named(options.target_type), utf8 = options.hashes_utf8] {
    return std::make_unique<HllSketch>(lg_k, type, utf8);
  };
  return std::make_unique<SketchAccumulator>(std::move(source),
                                             SketchKind{kName, make, 160, std::size_t{1} << options.lg_k});
}

DistinctCount hll_estimate(std::string_view sketch, int deviations) {
  return guard_sketch(kName, [&] {
    const datasketches::hll_sketch read = read_sketch(sketch);
    const auto count = static_cast<std::uint8_t>(deviations);
    return DistinctCount{read.get_estimate(), read.get_lower_bound(count), read.get_upper_bound(count)};
  });
}

std::string hll_union(std::span<const std::string_view> sketches, int lg_k, std::string_view target_type) {
  return guard_sketch(kName, [&] {
    HllSketch all(lg_k, type_named(target_type), false);
    for (const std::string_view sketch : sketches) all.merge(sketch);
    return all.serialize();
  });
}

std::string hll_summary(std::string_view sketch) {
  return guard_sketch(kName, [&] { return read_sketch(sketch).to_string(); });
}

}  // namespace ovate
