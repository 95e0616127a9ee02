#include "server/metrics.h"

#include "base/error.h"

namespace ovate {

namespace {

std::string label_text(const NamedTexts& labels) {
  std::string out;
  for (const auto& [name, value] : labels) {
    out += (out.empty() ? "" : ",") + name + "=\"";
    for (const char letter : value) {
      if (letter == '"' || letter == '\\' || letter == '\n') out += '\\';
      out += letter == '\n' ? 'n' : letter;
    }
    out += '"';
  }
  return out;
}

}  // namespace

void Metrics::add(std::string_view name, const NamedTexts& labels, double amount) {
  const std::scoped_lock lock(mutex_);
  numbers_[std::string(name)][label_text(labels)] += amount;
}

void Metrics::observe(std::string_view name, const NamedTexts& labels, double seconds) {
  const std::scoped_lock lock(mutex_);
  Histogram& histogram = histograms_[std::string(name)][label_text(labels)];
  for (std::size_t i = 0; i < kBounds.size(); ++i) histogram.at_most[i] += seconds <= kBounds[i] ? 1 : 0;
  ++histogram.count;
  histogram.sum += seconds;
}

std::string Metrics::to_text() const {
  const std::scoped_lock lock(mutex_);
  std::string out;
  for (const auto& [name, series] : numbers_) {
    out += text("# TYPE {} {}\n", name, name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, number] : series) {
      out += text("{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", number);
    }
  }
  for (const auto& [name, series] : histograms_) {
    out += text("# TYPE {} histogram\n", name);
    for (const auto& [labels, histogram] : series) {
      const std::string bucket = text("{}_bucket{{{}{}le=", name, labels, labels.empty() ? "" : ",");
      for (std::size_t i = 0; i < kBounds.size(); ++i)
        out += text("{}\"{}\"}} {}\n", bucket, kBounds[i], histogram.at_most[i]);
      out += text("{}\"+Inf\"}} {}\n", bucket, histogram.count);
      out += text("{0}_sum{{{1}}} {2}\n{0}_count{{{1}}} {3}\n", name, labels, histogram.sum, histogram.count);
    }
  }
  return out;
}

}  // namespace ovate
