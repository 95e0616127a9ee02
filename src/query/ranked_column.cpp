#include "query/ranked_column.h"

#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "base/strings.h"
#include "column/gather.h"
#include "column/sort.h"
#include "expression/coercion.h"

namespace ovate {
namespace {

int compare_entries(std::string_view left, std::string_view right) {
  if (is_null(left) || is_null(right)) return static_cast<int>(is_null(right)) - static_cast<int>(is_null(left));
  // Neighbours in a dictionary start alike, and segments share many values.
  constexpr std::size_t kWord = 8;
  const std::size_t shorter = std::min(left.size(), right.size());
  std::size_t same = 0;
  while (same + kWord <= shorter && std::memcmp(&left[same], &right[same], kWord) == 0) same += kWord;
  const bool ends_in_word = left.size() == right.size() && shorter >= kWord && same + kWord > shorter;
  if (ends_in_word && std::memcmp(&left[shorter - kWord], &right[shorter - kWord], kWord) == 0) return 0;
  return compare_as_java(left.substr(same), right.substr(same));
}

/// The rows of both, over the union of their sorted tables.
StringColumn concatenate(const StringColumn& left, const StringColumn& right) {
  constexpr std::size_t kLookAhead = 16;
  const auto& lefts = left.table->entries;
  const auto& rights = right.table->entries;
  auto table = std::make_shared<StringTable>();
  table->entries.reserve(lefts.size() + rights.size());
  Buffer<std::uint32_t> left_ids(lefts.size());
  Buffer<std::uint32_t> right_ids(rights.size());
  for (std::size_t l = 0, r = 0; l < lefts.size() || r < rights.size();) {
    if (l + kLookAhead < lefts.size()) __builtin_prefetch(lefts[l + kLookAhead].data());
    if (r + kLookAhead < rights.size()) __builtin_prefetch(rights[r + kLookAhead].data());
    const int order = l == lefts.size() ? 1 : r == rights.size() ? -1 : compare_entries(lefts[l], rights[r]);
    const auto id = static_cast<std::uint32_t>(table->entries.size());
    table->entries.push_back(order <= 0 ? lefts[l] : rights[r]);
    if (order <= 0) left_ids[l++] = id;
    if (order >= 0) right_ids[r++] = id;
  }
  table->sorted = true;
  table->padded = left.table->padded && right.table->padded;
  table->owner =
      std::make_shared<std::array<std::shared_ptr<const StringTable>, 2>>(std::array{left.table, right.table});

  StringColumn both{std::move(table), Buffer<std::uint32_t>(left.ids.size() + right.ids.size()), {}};
  auto* rest = std::ranges::transform(left.ids, both.ids.begin(), [&](std::uint32_t id) { return left_ids[id]; }).out;
  std::ranges::transform(right.ids, rest, [&](std::uint32_t id) { return right_ids[id]; });
  return both;
}

/// Dictionaries are sorted already, so they are merged in pairs, and no string is hashed.
StringColumn concatenate_strings(std::span<const ColumnPtr> pieces) {
  if (pieces.size() == 1) return with_sorted_table(std::get<StringColumn>(*pieces[0]));
  const std::size_t middle = pieces.size() / 2;
  std::array<StringColumn, 2> halves;
  parallel_for(2, [&](std::size_t half) {
    halves[half] = concatenate_strings(half == 0 ? pieces.first(middle) : pieces.subspan(middle));
  });
  return concatenate(halves[0], halves[1]);
}

RankedColumn rank_string_pieces(std::span<const ColumnPtr> pieces) {
  StringColumn all = concatenate_strings(pieces);
  Ranks ranks{all.ids, all.table->entries.size()};
  return {std::move(all), std::move(ranks)};
}

template <class T>
RankedColumn rank_number_pieces(std::span<const ColumnPtr> pieces) {
  NumberColumn<T> all;
  Buffer<std::conditional_t<std::is_integral_v<T>, std::int64_t, double>> present;
  for (const ColumnPtr& piece : pieces) {
    const auto& numbers = std::get<NumberColumn<T>>(*piece);
    all.values.append(numbers.values);
    for (std::size_t row = 0; row < numbers.values.size(); ++row) {
      all.nulls.push_back(numbers.is_null(row));
      if (!numbers.is_null(row)) present.push_back(numbers.values[row]);
    }
  }
  const auto ranking = rank_numbers(present);
  const std::uint32_t null_ranks = present.size() < all.values.size() ? 1 : 0;
  Ranks ranks{Buffer<std::uint32_t>(all.values.size()), ranking.distinct.size() + null_ranks};
  for (std::size_t row = 0, next = 0; row < all.values.size(); ++row) {
    ranks.of_row[row] = all.is_null(row) ? 0 : ranking.ranks[next++] + null_ranks;
  }
  return {std::move(all), std::move(ranks)};
}

RankedColumn rank_value_pieces(std::span<const ColumnPtr> pieces) {
  std::vector<Value> values;
  for (const ColumnPtr& piece : pieces) {
    for (std::size_t row = 0; row < row_count(*piece); ++row) values.push_back(value_at(*piece, row));
  }
  Buffer<std::uint32_t> order = row_numbers(values.size());
  const auto before = [&](std::uint32_t left, std::uint32_t right) {
    return compare_values(values[left], values[right]) < 0;
  };
  std::ranges::sort(order, before);
  Ranks ranks{Buffer<std::uint32_t>(values.size())};
  for (std::size_t index = 0; index < order.size(); ++index) {
    if (index == 0 || before(order[index - 1], order[index])) ++ranks.count;
    ranks.of_row[order[index]] = static_cast<std::uint32_t>(ranks.count - 1);
  }
  return {ValueColumn{std::move(values)}, std::move(ranks)};
}

template <class Kind>
bool all_are(std::span<const ColumnPtr> pieces) {
  return std::ranges::all_of(pieces, [](const ColumnPtr& piece) { return std::holds_alternative<Kind>(*piece); });
}

}  // namespace

RankedColumn concatenate_and_rank(std::span<const ColumnPtr> pieces) {
  while (pieces.size() > 1 && row_count(*pieces[0]) == 0) pieces = pieces.subspan(1);
  if (all_are<StringColumn>(pieces)) return rank_string_pieces(pieces);
  if (all_are<LongColumn>(pieces)) return rank_number_pieces<std::int64_t>(pieces);
  if (all_are<DoubleColumn>(pieces)) return rank_number_pieces<double>(pieces);
  if (all_are<FloatColumn>(pieces)) return rank_number_pieces<float>(pieces);
  return rank_value_pieces(pieces);
}

}  // namespace ovate
