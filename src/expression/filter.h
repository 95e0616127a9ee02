#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "column/batch.h"

namespace ovate {

/// Ordered so that "and" is the least and "or" the greatest.
enum class Truth : std::uint8_t { False, Unknown, True };

constexpr Truth truth_of(bool holds) { return holds ? Truth::True : Truth::False; }

/// The entries of a table from `begin` up to `end`.
struct EntryRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  bool operator==(const EntryRange&) const = default;
};

class Filter;
using FilterPtr = std::shared_ptr<const Filter>;

/// One of Druid's filters, in three-valued logic. Immutable and thread-safe.
///
/// To answer one from bitmap indexes, walk shape() and children() asking for the rows that are at least True. Under a
/// Not, take the complement of the rows that are at least Unknown, and the other way round. A leaf with a column()
/// that has a dictionary gives entries_at_least(), whose bitmaps are united; any other leaf needs evaluate().
class Filter {
 public:
  enum class Shape : std::uint8_t { Leaf, And, Or, Not };

  virtual ~Filter() = default;

  /// The verdict on each row. A column that the batch lacks is null.
  virtual Buffer<Truth> evaluate(const Batch& batch) const = 0;
  /// The columns that it reads, each once.
  virtual std::vector<std::string> required_fields() const = 0;
  /// The ascending rows for which it is true.
  Buffer<std::uint32_t> passing_rows(const Batch& batch) const;

  virtual Shape shape() const { return Shape::Leaf; }
  virtual std::span<const FilterPtr> children() const { return {}; }
  /// For a leaf whose verdict on a row of strings is the greatest of its verdicts on that row's values: their column.
  /// Otherwise nullptr.
  virtual const std::string* column() const { return nullptr; }
  /// For such a leaf: the entries of a sorted table whose verdict is `least` or greater, in ascending ranges.
  /// Equality, IN, ranges and prefixes use binary search.
  virtual std::vector<EntryRange> entries_at_least(const std::shared_ptr<const StringTable>& sorted, Truth least) const;
};

}  // namespace ovate
