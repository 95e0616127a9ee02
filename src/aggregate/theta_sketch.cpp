#include <theta_a_not_b.hpp>
#include <theta_intersection.hpp>
#include <theta_sketch.hpp>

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

/// The hashes must be ascending.
std::string write_sketch(std::uint64_t theta, std::vector<std::uint64_t> hashes) {
  static const std::uint16_t seed_hash = compute_seed_hash(datasketches::DEFAULT_SEED);
  const auto bytes = Compact(false, true, seed_hash, theta, std::move(hashes)).serialize();
  return {bytes.begin(), bytes.end()};
}

std::string write_sketch(const Compact& sketch) {
  if (sketch.is_empty()) return "";
  std::vector<std::uint64_t> hashes(sketch.begin(), sketch.end());
  sort_keys(hashes);
  return write_sketch(sketch.get_theta64(), std::move(hashes));
}

/// A set of the least hashes, as the library's union gives it. Sorting them now and then is several times as fast as
/// the library's hash table, in half the memory.
class ThetaSketch final : public Sketch {
 public:
  explicit ThetaSketch(int size) : size_(std::max(size, 1 << datasketches::theta_constants::MIN_LG_K)) {}

  void add_text(std::string_view text) override {
    if (!text.empty()) add_bytes(text.data(), text.size());
  }
  void add_long(std::int64_t number) override { add_bytes(&number, sizeof number); }
  void add_double(double number) override { add_long(datasketches::canonical_double(number)); }

  void merge(std::string_view bytes) override {
    const Compact other = read_sketch(bytes);
    if (other.is_empty()) return;
    is_empty_ = false;
    theta_ = std::min(theta_, other.get_theta64());
    for (const std::uint64_t hash : other) add_hash(hash);
  }

  std::string serialize() override {
    if (is_empty_) return "";
    settle();
    return write_sketch(theta_, std::move(hashes_));
  }

 private:
  void add_bytes(const void* bytes, std::size_t count) {
    is_empty_ = false;
    add_hash(datasketches::compute_hash(bytes, count, datasketches::DEFAULT_SEED));
  }

  void add_hash(std::uint64_t hash) {
    if (hash == 0 || hash >= theta_) return;
    hashes_.push_back(hash);
    if (hashes_.size() >= settle_at_) settle();
  }

  /// Leaves at most `size_` hashes: distinct, ascending, and below theta.
  void settle() {
    sort_keys(hashes_);
    hashes_.erase(std::ranges::unique(hashes_).begin(), hashes_.end());
    if (hashes_.size() > size_) theta_ = std::min(theta_, hashes_[size_]);
    hashes_.erase(std::ranges::lower_bound(hashes_, theta_), hashes_.end());
    settle_at_ = std::clamp(4 * hashes_.size(), kFewHashes, std::max(2 * size_, kFewHashes));
  }

  static constexpr std::size_t kFewHashes = 256;

  const std::size_t size_;
  bool is_empty_ = true;
  std::uint64_t theta_ = datasketches::theta_constants::MAX_THETA;
  std::vector<std::uint64_t> hashes_;
  std::size_t settle_at_ = kFewHashes;
};

}  // namespace

AccumulatorPtr make_theta_accumulator(SketchSource source, int size) {
  const auto make = [size] { return std::make_unique<ThetaSketch>(size); };
  return std::make_unique<SketchAccumulator>(
      std::move(source), SketchKind{kName, make, 128, std::max<std::size_t>(std::size_t{16} * size, 2048)});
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
