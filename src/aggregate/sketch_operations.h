#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ovate {

// What post-aggregators do with sketches. Each takes the bytes that an accumulator's finish() gave or a segment
// stores, reads no bytes as an empty sketch, and throws Error for bytes that are no such sketch.

struct DistinctCount {
  double estimate = 0;
  double lower_bound = 0;
  double upper_bound = 0;
};

/// For hyperUnique and cardinality.
double hyper_unique_estimate(std::string_view sketch);

/// `deviations` is 1, 2 or 3.
DistinctCount hll_estimate(std::string_view sketch, int deviations = 2);
/// `target_type` is HLL_4, HLL_6 or HLL_8.
std::string hll_union(std::span<const std::string_view> sketches, int lg_k = 12,
                      std::string_view target_type = "HLL_4");
std::string hll_summary(std::string_view sketch);

enum class SetOperation : std::uint8_t { Union, Intersect, Not };

DistinctCount theta_estimate(std::string_view sketch, int deviations = 2);
std::string theta_combine(SetOperation operation, std::span<const std::string_view> sketches, int size = 16384);
std::string theta_summary(std::string_view sketch);

// An empty quantiles sketch gives NaN for every number asked of it.
std::vector<double> quantiles_at(std::string_view sketch, std::span<const double> fractions);
double quantiles_rank(std::string_view sketch, double value);
/// One more number than there are split points.
std::vector<double> quantiles_cdf(std::string_view sketch, std::span<const double> split_points);
std::vector<double> quantiles_histogram(std::string_view sketch, std::span<const double> split_points);
/// `bins` of equal width between the least and the greatest value.
std::vector<double> quantiles_histogram(std::string_view sketch, int bins);
std::string quantiles_summary(std::string_view sketch);

}  // namespace ovate
