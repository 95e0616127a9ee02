#include "ingest/shared_dictionary.h"

#include <array>
#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "column/sort.h"
#include "ingest/hashing.h"

namespace ovate {
namespace {

constexpr std::size_t kInlineBytes = 16;
constexpr std::uint32_t kAbsent = -1;
/// Tables with more slots do not stay in the processor's cache, so their look-ups are prefetched.
constexpr std::size_t kCachedSlots = 1 << 13;
/// Nor does any table where batches are this short, since the rows are then very wide.
constexpr std::size_t kFewTexts = 200;
constexpr std::size_t kEntriesToJudgeVariety = 1 << 16;

/// Sixteen bytes read from kMasks[16 - n] keep the first n bytes of a string.
constexpr auto kMasks = [] {
  std::array<std::uint8_t, 2 * kInlineBytes> masks{};
  std::fill_n(masks.begin(), kInlineBytes, 0xFF);
  return masks;
}();

}  // namespace

/// A short string is compared without leaving the table: `first` and `second` are its bytes. For a longer one they are
/// its hash and its address.
struct SharedDictionary::Key {
  std::uint64_t first;
  std::uint64_t second;
  /// The length plus one, or 0 for null.
  std::uint32_t size;
  /// In a slot, the id plus one, written last. 0 marks a free slot.
  std::uint32_t id_plus_one;

  [[gnu::always_inline]] static Key of(std::string_view text, bool padded) {
    const auto size = static_cast<std::uint32_t>(text.size() + !is_null(text));
    if (text.size() > kInlineBytes) return {hash_text(text), std::bit_cast<std::uint64_t>(text.data()), size, 0};
    std::array<char, kInlineBytes> copy{};
    const char* bytes = is_null(text) || !padded ? copy.data() : text.data();
    if (!padded) text.copy(copy.data(), text.size());
    const std::uint8_t* mask = &kMasks[kInlineBytes - text.size()];
    return {load<std::uint64_t>(bytes) & load<std::uint64_t>(mask),
            load<std::uint64_t>(bytes + 8) & load<std::uint64_t>(mask + 8), size, 0};
  }

  bool is_long() const { return size > kInlineBytes + 1; }
  const char* address() const { return std::bit_cast<const char*>(second); }
  std::uint64_t hash() const { return is_long() ? first : mix(first, second + size); }
  std::uint32_t id() const { return __atomic_load_n(&id_plus_one, __ATOMIC_ACQUIRE) - 1; }
  bool matches(const Key& other) const {
    if (first != other.first || size != other.size) return false;
    return second == other.second || (is_long() && std::memcmp(address(), other.address(), size - 1) == 0);
  }
};

struct SharedDictionary::Table {
  explicit Table(std::size_t size) : slots(size, {}), mask(size - 1) {}

  /// Sparse while small, since a second probe costs a mispredicted branch; dense once memory matters more.
  bool has_room_for(std::size_t entries) const { return entries * (slots.size() < kCachedSlots ? 16 : 3) <= 2 * mask; }

  std::uint32_t find(const Key& key, std::uint64_t hash) const {
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      const std::uint32_t id = slots[at].id();
      if (id == kAbsent || slots[at].matches(key)) return id;
    }
  }

  void add(const Key& key, std::uint32_t id) {
    std::size_t at = key.hash() & mask;
    while (slots[at].id_plus_one != 0) at = (at + 1) & mask;
    slots[at].first = key.first;
    slots[at].second = key.second;
    slots[at].size = key.size;
    __atomic_store_n(&slots[at].id_plus_one, id + 1, __ATOMIC_RELEASE);
  }

  template <bool kPadded>
  void find_all(std::span<const std::string_view> texts, std::uint32_t* ids) const {
    if (slots.size() <= kCachedSlots && texts.size() >= kFewTexts) {
      for (const std::string_view text : texts) {
        const Key key = is_null(text) ? Key() : Key::of(text, kPadded);
        *ids++ = is_null(text) ? 0 : find(key, key.hash());
      }
      return;
    }
    // Three passes over a block, so that the cache misses of each overlap: the slots, then their strings.
    constexpr std::size_t kBlock = 128;
    std::array<Key, kBlock> keys;
    std::array<std::uint64_t, kBlock> hashes;
    for (std::size_t begin = 0; begin < texts.size(); begin += kBlock) {
      const std::size_t count = std::min(kBlock, texts.size() - begin);
      for (std::size_t i = 0; i < count; ++i) {
        keys[i] = Key::of(texts[begin + i], kPadded);
        hashes[i] = keys[i].hash();
        __builtin_prefetch(&slots[hashes[i] & mask]);
        __builtin_prefetch(&slots[hashes[i] & mask] + 2);
      }
      for (std::size_t i = 0; i < count; ++i) {
        const Key& slot = slots[hashes[i] & mask];
        if (slot.id() == kAbsent || !slot.is_long()) continue;
        __builtin_prefetch(slot.address());
        __builtin_prefetch(slot.address() + slot.size);
      }
      for (std::size_t i = 0; i < count; ++i) ids[begin + i] = find(keys[i], hashes[i]);
    }
  }

  Buffer<Key> slots;
  std::size_t mask;
};

SharedDictionary::SharedDictionary(DictionaryBudget& budget, bool close_if_varied)
    : budget_(budget), close_if_varied_(close_if_varied), table_(std::make_shared<Table>(64)) {
  insert(Key::of({}, false), {});
}

SharedDictionary::~SharedDictionary() = default;

bool SharedDictionary::intern(std::span<const std::string_view> texts, bool padded, std::size_t rows,
                              std::uint32_t* ids) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Table> table = table_;
  rows_seen_ += rows;
  lock.unlock();
  if (!table) return false;

  padded ? table->find_all<true>(texts, ids) : table->find_all<false>(texts, ids);
  if (std::count(ids, ids + texts.size(), kAbsent) == 0) return true;

  lock.lock();
  if (!table_) return false;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (ids[i] == kAbsent) ids[i] = insert(Key::of(texts[i], padded), texts[i]);
  }
  account_for_memory();
  const bool varied = entries_.size() >= kEntriesToJudgeVariety && entries_.size() * 4 > rows_seen_ * 3;
  const bool over_budget = budget_.used > budget_.limit && bytes_accounted_ > budget_.limit / 64;
  if ((varied && close_if_varied_) || over_budget) {
    table_ = nullptr;
    account_for_memory();
  }
  return true;
}

std::uint32_t SharedDictionary::insert(const Key& key, std::string_view text) {
  if (const std::uint32_t id = table_->find(key, key.hash()); id != kAbsent) return id;
  if (!table_->has_room_for(entries_.size() + 1)) {
    auto grown = std::make_shared<Table>(table_->slots.size() * (table_->slots.size() < (1 << 18) ? 4 : 2));
    for (const Key& slot : table_->slots) {
      if (slot.id_plus_one != 0) grown->add(slot, slot.id());
    }
    table_ = std::move(grown);
  }
  const auto id = static_cast<std::uint32_t>(entries_.size());
  entries_.push_back(is_null(text) ? text : arena_.copy(text));
  Key stored = key;
  if (key.is_long()) stored.second = std::bit_cast<std::uint64_t>(entries_.back().data());
  table_->add(stored, id);
  return id;
}

void SharedDictionary::account_for_memory() {
  // An entry is listed twice once the dictionary is sorted.
  const std::size_t bytes =
      (table_ ? table_->slots.allocated_bytes() : 0) + 2 * entries_.allocated_bytes() + arena_.allocated_bytes();
  budget_.used += bytes - std::exchange(bytes_accounted_, bytes);
}

void SharedDictionary::look_up(std::span<const std::uint32_t> ids, std::string_view* texts) const {
  const std::scoped_lock lock(mutex_);
  for (const std::uint32_t id : ids) *texts++ = entries_[id];
}

void SharedDictionary::sort() {
  if (ranks_.size() == entries_.size()) return;
  Ranking<std::string_view> ranking = rank_strings(entries_, true);
  ranks_ = std::move(ranking.ranks);
  sorted_table_ = std::make_shared<StringTable>(
      StringTable{.entries = std::move(ranking.distinct), .sorted = true, .padded = true});
}

}  // namespace ovate
