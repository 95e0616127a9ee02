#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "server/http.h"

namespace ovate {

/// Numbers for Prometheus. Thread-safe.
class Metrics {
 public:
  /// A name that ends in _total is a counter, and any other a gauge.
  void add(std::string_view name, const NamedTexts& labels, double amount = 1);
  /// Adds a duration to a histogram.
  void observe(std::string_view name, const NamedTexts& labels, double seconds);
  /// Prometheus's text format.
  std::string to_text() const;

 private:
  static constexpr auto kBounds = std::to_array({0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 600.0});

  struct Histogram {
    std::array<std::int64_t, kBounds.size()> at_most{};
    std::int64_t count = 0;
    double sum = 0;
  };

  mutable std::mutex mutex_;
  /// By name, then by labels.
  std::map<std::string, std::map<std::string, double>> numbers_;
  std::map<std::string, std::map<std::string, Histogram>> histograms_;
};

}  // namespace ovate
