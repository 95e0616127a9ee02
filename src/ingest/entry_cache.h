#pragma once

#include <memory>
#include <span>

#include "column/column.h"

namespace ovate {

/// Works something out once for each string of a table, and keeps it while batches share that table, as those from a
/// Parquet dictionary or a stored segment do.
template <class T, T kUnknown>
class EntryCache {
 public:
  /// Writes the result for each id of `column`. `compute(texts, results)` is asked for the strings not met before; if
  /// it returns false, so does this.
  template <class Compute>
  bool map(const StringColumn& column, T* out, const Compute& compute) {
    const Buffer<std::string_view>& entries = column.table->entries;
    const std::shared_ptr<const StringTable> earlier = table_.lock();
    table_.reset();
    if (earlier != column.table) {
      results_.clear();
      if (entries.size() > column.ids.size()) results_.resize(entries.size(), kUnknown);
      if (results_.empty() && !compute(std::span(entries), results_.extend(entries.size()))) return false;
    }
    const T* results = results_.data();
    bool any_unknown = false;
    for (std::size_t i = 0, end = column.ids.size(); i < end; ++i) {
      out[i] = results[column.ids[i]];
      any_unknown |= out[i] == kUnknown;
    }
    if (any_unknown && !fill_in(column, out, compute)) return false;
    table_ = column.table;
    return true;
  }

 private:
  template <class Compute>
  bool fill_in(const StringColumn& column, T* out, const Compute& compute) {
    Buffer<std::uint32_t> ids;
    Buffer<std::string_view> texts;
    for (const std::uint32_t id : column.ids) {
      if (results_[id] != kUnknown) continue;
      results_[id] = {};
      ids.push_back(id);
      texts.push_back(column.table->entries[id]);
    }
    Buffer<T> computed(ids.size());
    if (!compute(std::span<const std::string_view>(texts), computed.data())) return false;
    for (std::size_t i = 0; i < ids.size(); ++i) results_[ids[i]] = computed[i];
    for (std::size_t i = 0; i < column.ids.size(); ++i) out[i] = results_[column.ids[i]];
    return true;
  }

  std::weak_ptr<const StringTable> table_;
  Buffer<T> results_;
};

}  // namespace ovate
