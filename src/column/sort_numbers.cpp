#include <optional>

#include "base/vectorized.h"
#include "column/parallel_sort.h"
#include "column/sort.h"

namespace ovate {
namespace {

using LongRanking = Ranking<std::int64_t>;

std::uint64_t distance(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

std::int64_t advance(std::int64_t from, std::uint64_t by) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(from) + by);
}

/// For numbers that lie close together: a table with a place for each possible one.
LongRanking rank_dense(std::span<const std::int64_t> numbers, std::int64_t least, std::uint64_t span) {
  Buffer<std::uint8_t> present(span + 1, 0);
  for (const std::int64_t number : numbers) present[distance(least, number)] = 1;
  LongRanking ranking{Buffer<std::int64_t>(std::min(numbers.size(), span) + 2), Buffer<std::uint32_t>(numbers.size())};
  Buffer<std::uint32_t> ranks(span + 1);
  std::uint32_t count = 0;
  for (std::uint64_t offset = 0; offset <= span; ++offset) {
    ranking.distinct[count] = advance(least, offset);
    ranks[offset] = count;
    count += present[offset];
  }
  ranking.distinct.resize(count);
  for (std::size_t i = 0; i < numbers.size(); ++i) ranking.ranks[i] = ranks[distance(least, numbers[i])];
  return ranking;
}

LongRanking rank_by_sorting(std::span<const std::int64_t> numbers, std::int64_t least) {
  Buffer<hwy::K64V64> pairs(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) pairs[i] = {.value = i, .key = distance(least, numbers[i])};
  parallel_sort(std::span(pairs));
  LongRanking ranking{.ranks = Buffer<std::uint32_t>(numbers.size())};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (i == 0 || pairs[i].key != pairs[i - 1].key) ranking.distinct.push_back(advance(least, pairs[i].key));
    ranking.ranks[pairs[i].value] = static_cast<std::uint32_t>(ranking.distinct.size() - 1);
  }
  return ranking;
}

/// For numbers that repeat: only the distinct ones are sorted. Gives up once a quarter of all prove distinct.
std::optional<LongRanking> rank_repeated(std::span<const std::int64_t> numbers, std::int64_t least) {
  constexpr std::size_t kBlock = 1024;
  constexpr std::size_t kPrefetchDistance = 16;
  Buffer<std::int64_t> seen;
  Buffer<std::uint32_t> ids(numbers.size());
  struct Slot {
    std::int64_t number;
    std::uint32_t id_plus_one;
  };
  Buffer<Slot> slots;
  int shift = 64;
  const auto home = [&](std::int64_t number) {
    const auto bits = static_cast<std::uint64_t>(number);
    return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15 >> shift;
  };
  const auto find = [&](std::int64_t number) -> Slot& {
    std::size_t at = home(number);
    while (slots[at].id_plus_one != 0 && slots[at].number != number) at = (at + 1) & (slots.size() - 1);
    return slots[at];
  };
  for (std::size_t begin = 0; begin < numbers.size(); begin += kBlock) {
    if (seen.size() > numbers.size() / 4) return std::nullopt;
    if (2 * (seen.size() + kBlock) > slots.size()) {
      slots = Buffer<Slot>(std::max(4 * slots.size(), 4 * kBlock), {});
      shift = 64 - std::countr_zero(slots.size());
      for (std::uint32_t id = 0; id < seen.size(); ++id) find(seen[id]) = {seen[id], id + 1};
    }
    for (std::size_t i = begin; i < std::min(begin + kBlock, numbers.size()); ++i) {
      if (i + kPrefetchDistance < numbers.size()) __builtin_prefetch(&slots[home(numbers[i + kPrefetchDistance])]);
      Slot& slot = find(numbers[i]);
      if (slot.id_plus_one == 0) {
        seen.push_back(numbers[i]);
        slot = {numbers[i], static_cast<std::uint32_t>(seen.size())};
      }
      ids[i] = slot.id_plus_one - 1;
    }
  }
  LongRanking ranking = rank_by_sorting(seen, least);
  for (std::uint32_t& id : ids) id = ranking.ranks[id];
  ranking.ranks = std::move(ids);
  return ranking;
}

/// Unlike std::minmax_element, this loop becomes vector code.
template <class T>
[[gnu::always_inline]] inline std::pair<T, T> bounds(std::span<const T> numbers) {
  T least = numbers[0];
  T greatest = numbers[0];
  for (const T number : numbers) {
    least = std::min(least, number);
    greatest = std::max(greatest, number);
  }
  return {least, greatest};
}

}  // namespace

OVATE_VECTORIZED std::pair<std::int64_t, std::int64_t> least_and_greatest(std::span<const std::int64_t> numbers) {
  return bounds(numbers);
}

OVATE_VECTORIZED std::pair<std::uint32_t, std::uint32_t> least_and_greatest(std::span<const std::uint32_t> numbers) {
  return bounds(numbers);
}

void sort_keys(std::span<std::uint64_t> keys) { parallel_sort(keys); }
void sort_keys(std::span<std::uint32_t> keys) { parallel_sort(keys); }

Ranking<std::int64_t> rank_numbers(std::span<const std::int64_t> numbers) {
  constexpr std::size_t kWorthHashing = 8192;
  if (numbers.empty()) return {};
  const auto [least, greatest] = least_and_greatest(numbers);
  if (distance(least, greatest) < 2 * numbers.size()) return rank_dense(numbers, least, distance(least, greatest));
  if (numbers.size() >= kWorthHashing) {
    if (auto ranking = rank_repeated(numbers, least)) return std::move(*ranking);
  }
  return rank_by_sorting(numbers, least);
}

Ranking<double> rank_numbers(std::span<const double> numbers) {
  Buffer<std::int64_t> bits(numbers.size());
  std::ranges::transform(numbers, bits.begin(), ordered_bits);
  LongRanking ranking = rank_numbers(bits);
  Buffer<double> distinct(ranking.distinct.size());
  std::ranges::transform(ranking.distinct, distinct.begin(), from_ordered_bits);
  return {std::move(distinct), std::move(ranking.ranks)};
}

}  // namespace ovate
