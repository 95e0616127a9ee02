#include <cstring>

#include "base/parallel.h"
#include "column/parallel_sort.h"
#include "column/sort.h"

// Strings are sorted eleven bytes at a time, as 128-bit keys; only those that still tie go on to the next eleven.
//
//     | 11 bytes of text, zero-filled | bytes left, at most 12 | index of the string (4 bytes) |

namespace ovate {
namespace {

using Key = hwy::uint128_t;

constexpr std::size_t kKeyBytes = 11;
constexpr std::size_t kKeysPerTask = 1 << 15;
constexpr std::size_t kPrefetchDistance = 12;

std::uint32_t index_of(const Key& key) { return static_cast<std::uint32_t>(key.lo); }
bool has_more_text(const Key& key) { return (key.lo >> 32 & 0xFF) > kKeyBytes; }
bool ties(const Key& left, const Key& right) { return left.hi == right.hi && left.lo >> 32 == right.lo >> 32; }

/// java_order_byte for eight bytes, but swapping both ways, so that bytes which are not UTF-8 stay distinct.
std::uint64_t in_java_order(std::uint64_t bytes) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const std::uint64_t others = ~bytes & 0xEE * kOnes;
  const std::uint64_t is_zero = ~(((others & 0x7F * kOnes) + 0x7F * kOnes) | others) & 0x80 * kOnes;
  return bytes ^ is_zero >> 3;
}

class StringSorter {
 public:
  StringSorter(std::span<const std::string_view> texts, bool padded) : texts_(texts), padded_(padded) {}

  Ranking<std::string_view> rank() {
    Ranking<std::string_view> ranking{.ranks = Buffer<std::uint32_t>(texts_.size(), 0)};
    keys_.reserve(texts_.size());
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      if (!is_null(texts_[i])) keys_.push_back({.lo = i, .hi = 0});
    }
    repeats_.resize(keys_.size(), 0);
    sort({0, keys_.size(), 0});

    // For each stretch of keys, how many distinct strings come before it. Null is the first.
    std::vector<std::uint32_t> earlier = {keys_.size() < texts_.size() ? 1U : 0U};
    for (std::size_t begin = 0; begin < keys_.size(); begin += kKeysPerTask) {
      const auto repeats = std::span(repeats_).subspan(begin, std::min(kKeysPerTask, keys_.size() - begin));
      earlier.push_back(earlier.back() + std::ranges::count(repeats, 0));
    }
    ranking.distinct.resize(earlier.front(), {});
    ranking.distinct.resize(earlier.back());
    parallel_stretches(keys_.size(), kKeysPerTask, [&](std::size_t begin, std::size_t end) {
      std::uint32_t count = earlier[begin / kKeysPerTask];
      for (std::size_t i = begin; i < end; ++i) {
        if (i + kPrefetchDistance < end) __builtin_prefetch(&texts_[index_of(keys_[i + kPrefetchDistance])]);
        if (repeats_[i] == 0) ranking.distinct[count++] = texts_[index_of(keys_[i])];
        ranking.ranks[index_of(keys_[i])] = count - 1;
      }
    });
    return ranking;
  }

 private:
  /// Keys whose strings agree in their first `depth` bytes.
  struct Range {
    std::size_t begin, end, depth;
  };

  Key make_key(std::uint32_t index, std::size_t depth) const {
    const std::string_view text = texts_[index];
    const std::size_t left = std::min(text.size() - depth, kKeyBytes + 1);
    unsigned __int128 bytes = 0;
    if (padded_ || text.size() - depth >= sizeof bytes) {
      std::memcpy(&bytes, text.data() + depth, sizeof bytes);
    } else {
      std::memcpy(&bytes, text.data() + depth, left);
    }
    bytes &= (static_cast<unsigned __int128>(1) << 8 * std::min(left, kKeyBytes)) - 1;
    return {.lo = __builtin_bswap64(in_java_order(static_cast<std::uint64_t>(bytes >> 64))) | left << 32 | index,
            .hi = __builtin_bswap64(in_java_order(static_cast<std::uint64_t>(bytes)))};
  }

  /// Loads the keys of many ranges in one pass, so that their cache misses overlap even where each range is short.
  void load_keys(std::span<const Range> ranges) {
    Buffer<std::uint32_t> positions;
    for (const Range& range : ranges) {
      for (std::size_t i = range.begin; i < range.end; ++i) positions.push_back(static_cast<std::uint32_t>(i));
    }
    const std::size_t depth = ranges.front().depth;
    const auto text_at = [&](std::size_t i) { return &texts_[index_of(keys_[positions[i]])]; };
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (i + 2 * kPrefetchDistance < positions.size()) {
        __builtin_prefetch(text_at(i + 2 * kPrefetchDistance));
        __builtin_prefetch(text_at(i + kPrefetchDistance)->data() + depth);
      }
      Key& key = keys_[positions[i]];
      key = make_key(index_of(key), depth);
    }
  }

  void sort_loaded(const Range& range, std::vector<Range>& still_tied) {
    Key* keys = keys_.data();
    if (range.end - range.begin > 2) {
      parallel_sort(std::span(keys + range.begin, keys + range.end));
    } else if (keys[range.end - 1] < keys[range.begin]) {
      std::swap(keys[range.end - 1], keys[range.begin]);
    }
    for (std::size_t first = range.begin, end = first + 1; first < range.end; first = end++) {
      while (end < range.end && ties(keys[first], keys[end])) ++end;
      if (end - first == 1) continue;
      if (has_more_text(keys[first])) {
        still_tied.push_back({first, end, range.depth + kKeyBytes});
      } else {
        std::fill(&repeats_[first + 1], repeats_.data() + end, 1);
      }
    }
  }

  void sort_to_the_end(std::vector<Range> ranges) {
    for (std::vector<Range> still_tied; !ranges.empty(); ranges.swap(still_tied), still_tied.clear()) {
      load_keys(ranges);
      for (const Range& range : ranges) sort_loaded(range, still_tied);
    }
  }

  /// After the first round, neighbouring ranges are finished together, while their strings are in the cache.
  void sort(const Range& all) {
    if (all.begin == all.end) return;
    parallel_stretches(keys_.size(), kKeysPerTask, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) keys_[i] = make_key(index_of(keys_[i]), 0);
    });
    std::vector<Range> tied;
    sort_loaded(all, tied);
    std::vector<std::vector<Range>> tasks;
    for (const Range& range : tied) {
      if (tasks.empty() || range.end - tasks.back().front().begin > kKeysPerTask) tasks.emplace_back();
      tasks.back().push_back(range);
    }
    parallel_for(tasks.size(), [&](std::size_t task) { sort_to_the_end(std::move(tasks[task])); });
  }

  std::span<const std::string_view> texts_;
  bool padded_;
  Buffer<Key> keys_;
  /// 1 where a sorted key's string equals the one before.
  Buffer<std::uint8_t> repeats_;
};

}  // namespace

Buffer<std::uint32_t> close_gaps(Buffer<std::uint32_t>& ids, std::size_t id_limit) {
  Buffer<std::uint32_t> used;
  if (ids.size() * 32 < id_limit) {
    used = ids;
    sort_keys(used);
    used.resize(std::unique(used.begin(), used.end()) - used.begin());
    for (std::uint32_t& id : ids) id = static_cast<std::uint32_t>(std::ranges::lower_bound(used, id) - used.begin());
    return used;
  }
  Buffer<std::uint32_t> new_ids(id_limit, 0);
  for (const std::uint32_t id : ids) new_ids[id] = 1;
  used.resize(std::min(id_limit, ids.size()) + 1);
  std::uint32_t count = 0;
  for (std::uint32_t id = 0; id < id_limit; ++id) {
    used[count] = id;
    count += std::exchange(new_ids[id], count);
  }
  used.resize(count);
  if (count < id_limit) {
    for (std::uint32_t& id : ids) id = new_ids[id];
  }
  return used;
}

Ranking<std::string_view> rank_strings(std::span<const std::string_view> texts, bool padded) {
  return StringSorter(texts, padded).rank();
}

StringColumn with_sorted_table(StringColumn column) {
  const StringTable& old_table = *column.table;
  const Buffer<std::uint32_t> used = close_gaps(column.ids, old_table.entries.size());
  if (old_table.sorted && used.size() == old_table.entries.size()) return column;

  auto table = std::make_shared<StringTable>();
  table->entries.resize(used.size());
  std::ranges::transform(used, table->entries.begin(), [&](std::uint32_t id) { return old_table.entries[id]; });
  if (!old_table.sorted) {
    Ranking<std::string_view> ranking = rank_strings(table->entries, old_table.padded);
    for (std::uint32_t& id : column.ids) id = ranking.ranks[id];
    table->entries = std::move(ranking.distinct);
  }
  table->sorted = true;
  table->padded = old_table.padded;
  table->owner = column.table;
  column.table = std::move(table);
  return column;
}

}  // namespace ovate
