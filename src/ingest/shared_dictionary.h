#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "column/column.h"

namespace ovate {

/// The memory that all dictionaries of a task may take together.
struct DictionaryBudget {
  std::size_t limit = 0;
  std::atomic<std::size_t> used{0};
};

/// Numbers the distinct strings of one column as they arrive, for all threads at once. Null is 0.
///
/// Look-ups take no lock; new strings are added under one, a batch at a time. The dictionary closes for good when it
/// runs out of budget, or when its column proves so varied that sorting the rows' own strings will be cheaper.
class SharedDictionary {
 public:
  SharedDictionary(DictionaryBudget& budget, bool close_if_varied);
  ~SharedDictionary();

  /// Writes each string's id and returns true, unless the dictionary is closed. `rows` is how many rows use them.
  bool intern(std::span<const std::string_view> texts, bool padded, std::size_t rows, std::uint32_t* ids);
  /// The strings stay valid as long as the dictionary.
  void look_up(std::span<const std::uint32_t> ids, std::string_view* texts) const;

  /// Brings the next two up to date. No thread may intern meanwhile.
  void sort();
  const std::shared_ptr<const StringTable>& sorted_table() const { return sorted_table_; }
  /// For each id, its place in the sorted table.
  const Buffer<std::uint32_t>& ranks() const { return ranks_; }

 private:
  struct Key;
  struct Table;

  std::uint32_t insert(const Key& key, std::string_view text);
  void account_for_memory();

  DictionaryBudget& budget_;
  const bool close_if_varied_;
  mutable std::mutex mutex_;
  /// Replaced when it grows, so that readers can go on with the old one. Null once closed.
  std::shared_ptr<Table> table_;
  Buffer<std::string_view> entries_;
  Arena arena_;
  std::size_t rows_seen_ = 0;
  std::size_t bytes_accounted_ = 0;
  std::shared_ptr<const StringTable> sorted_table_;
  Buffer<std::uint32_t> ranks_;
};

}  // namespace ovate
