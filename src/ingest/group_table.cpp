#include "ingest/group_table.h"

#include <bit>

namespace ovate {

void GroupTable::grow(std::size_t groups) {
  Buffer<Slot> grown(std::bit_ceil(4 * groups), {});
  shift_ = 32 - std::countr_zero(grown.size());
  // A slot's place comes from the top of its hash, so this walks both tables in order.
  for (const Slot& slot : slots_) {
    if (slot.group_plus_one == 0) continue;
    std::size_t at = slot.hash >> shift_;
    while (grown[at].group_plus_one != 0) at = (at + 1) & (grown.size() - 1);
    grown[at] = slot;
  }
  slots_ = std::move(grown);
}

void GroupTable::assign(std::span<const std::uint64_t> hashes, std::uint32_t& group_count, std::uint32_t* groups,
                        Buffer<std::uint32_t>& new_rows) {
  constexpr std::size_t kPrefetchDistance = 24;
  if (2 * (group_count + hashes.size()) > slots_.size()) grow(group_count + hashes.size());
  Slot* slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const int shift = shift_;
  for (std::uint32_t row = 0; row < hashes.size(); ++row) {
    if (row + kPrefetchDistance < hashes.size())
      __builtin_prefetch(slots + (hashes[row + kPrefetchDistance] >> 32 >> shift));
    const auto hash = static_cast<std::uint32_t>(hashes[row] >> 32);
    std::size_t at = hash >> shift;
    while (slots[at].hash != hash && slots[at].group_plus_one != 0) at = (at + 1) & mask;
    if (slots[at].group_plus_one == 0) {
      slots[at] = {hash, ++group_count};
      new_rows.push_back(row);
    }
    groups[row] = slots[at].group_plus_one - 1;
  }
}

void GroupTable::clear() { slots_ = {}; }

}  // namespace ovate
