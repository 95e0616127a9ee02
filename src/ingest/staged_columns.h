#pragma once

#include <atomic>
#include <compare>
#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/ingest_spec.h"
#include "ingest/shared_dictionary.h"

namespace ovate {

/// Where in the input a field was first seen. Discovered dimensions are stored in this order.
struct Appearance {
  std::uint64_t morsel = 0;
  std::size_t batch = 0;
  std::size_t column = 0;

  auto operator<=>(const Appearance&) const = default;
};

/// One column of a task, while its rows wait to become segments.
struct StagedColumn {
  StagedColumn(std::size_t index, DimensionSpec spec, DictionaryBudget& budget, bool rollup)
      : index(index), spec(std::move(spec)), dictionary(budget, !rollup) {}

  /// Its place in every run.
  const std::size_t index;
  const DimensionSpec spec;
  /// For a metric.
  AggregatorPtr aggregator;
  /// For a discovered dimension.
  std::optional<Appearance> first_seen;
  SharedDictionary dictionary;
  /// Whether any row holds a tagged text, and whether any of those is a list of ids.
  std::atomic<bool> has_tagged_texts{false};
  std::atomic<bool> has_id_lists{false};
};

/// All columns of a task: the time, the metrics, and the dimensions, of which discovery may find more at any moment.
class StagedColumns {
 public:
  StagedColumns(const DataSchema& schema, std::size_t dictionary_bytes);

  const DataSchema& schema() const { return schema_; }
  StagedColumn& time() const { return *time_; }
  const std::vector<StagedColumn*>& metrics() const { return metrics_; }
  std::size_t dictionary_bytes() const { return budget_.used; }

  /// The dimension that a field feeds, or nullptr. Given where it was seen, it may be discovered. Thread-safe.
  StagedColumn* dimension_for(const std::string& field, std::optional<Appearance> seen);

  /// The rest is for the times when no thread is reading.
  std::size_t size() const { return columns_.size(); }
  StagedColumn& operator[](std::size_t index) { return columns_[index]; }
  const StagedColumn& operator[](std::size_t index) const { return columns_[index]; }
  /// The time and the dimensions, in the order by which rows are sorted.
  std::vector<StagedColumn*> sort_order();
  void sort_dictionaries();

 private:
  StagedColumn& add(DimensionSpec spec);

  const DataSchema& schema_;
  DictionaryBudget budget_;
  std::mutex mutex_;
  std::deque<StagedColumn> columns_;
  StagedColumn* time_;
  std::vector<StagedColumn*> metrics_;
  /// Null for a name that is never a dimension.
  std::unordered_map<std::string, StagedColumn*> dimensions_;
};

}  // namespace ovate
