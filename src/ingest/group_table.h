#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace ovate {

/// Finds the group that each row probably belongs to, from 32 bits of its hash. It holds no keys, so the caller
/// checks each match, a column at a time.
class GroupTable {
 public:
  /// Writes each row's group. A row with a new hash starts group `group_count++`, and is listed in `new_rows`.
  void assign(std::span<const std::uint64_t> hashes, std::uint32_t& group_count, std::uint32_t* groups,
              Buffer<std::uint32_t>& new_rows);
  void clear();
  std::size_t bytes() const { return slots_.allocated_bytes(); }

 private:
  struct Slot {
    std::uint32_t hash;
    /// 0 marks a free slot.
    std::uint32_t group_plus_one;
  };

  void grow(std::size_t groups);

  Buffer<Slot> slots_;
  int shift_ = 0;
};

}  // namespace ovate
