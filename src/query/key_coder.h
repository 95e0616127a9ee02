#pragma once

#include <memory>

#include "query/part_reader.h"

namespace ovate {

/// The width of a key whose values are not known beforehand.
inline constexpr std::uint64_t kOpenWidth = std::uint64_t{1} << 32;

/// Stands for null in every key that can be multi-value.
inline constexpr std::uint32_t kNullCode = 0;

/// Stands small numbers for the values of one key, the same in every morsel of a slice.
class KeyCoder {
 public:
  virtual ~KeyCoder() = default;

  /// Every code so far is less than this.
  virtual std::uint64_t code_count() const = 0;
  /// Every code ever is less than this.
  virtual std::uint64_t width() const { return code_count(); }
  /// A StringColumn whose ids are the codes. Its table means nothing.
  virtual ColumnPtr encode(SegmentMorsel& morsel) = 0;
  /// Several codes may give the same value.
  virtual ColumnPtr decode(Buffer<std::uint32_t> codes) = 0;
};

std::unique_ptr<KeyCoder> dimension_coder(const QueryDimension& dimension, const QueryPlan& plan,
                                          const SegmentReader& segment);

/// For the segment's rows from `begin` up to `end`.
std::unique_ptr<KeyCoder> bucket_coder(const Granularity& granularity, const SegmentReader& segment, std::size_t begin,
                                       std::size_t end);

}  // namespace ovate
