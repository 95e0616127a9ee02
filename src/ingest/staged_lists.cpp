#include "ingest/staged_lists.h"

#include "base/error.h"
#include "base/vectorized.h"
#include "column/sort.h"
#include "ingest/tagged_text.h"

namespace ovate {
namespace {

void end_row(StringColumn& lists, std::size_t items) {
  if (!std::in_range<std::uint32_t>(items)) fail("a segment's lists hold too many values; lower maxRowsPerSegment");
  lists.offsets.push_back(static_cast<std::uint32_t>(items));
}

void to_ranks(Buffer<std::uint32_t>& ids, const SharedDictionary& dictionary) {
  const std::uint32_t* ranks = dictionary.ranks().data();
  for (std::uint32_t& id : ids) id = ranks[id];
}

StringColumn parse_id_lists(std::span<const std::string_view> texts, const SharedDictionary& dictionary) {
  StringColumn lists{.table = dictionary.sorted_table(), .offsets = {0}};
  std::size_t bytes = 0;
  for (const std::string_view text : texts) bytes += text.size();
  lists.ids.reserve(bytes / 2 + texts.size());
  for (const std::string_view text : texts) {
    is_null(text) ? lists.ids.push_back(0) : append_ids_of_list(lists.ids, text);
    end_row(lists, lists.ids.size());
  }
  to_ranks(lists.ids, dictionary);
  return lists;
}

/// Some items are not in the column's dictionary, so all go into a new one.
StringColumn parse_any_lists(std::span<const std::string_view> texts, const SharedDictionary& dictionary) {
  struct Items {
    DictionaryBudget budget{.limit = kUnlimited};
    SharedDictionary dictionary{budget, false};
  };
  constexpr std::size_t kItemsAtOnce = 4096;
  const auto items = std::make_shared<Items>();
  StringColumn lists{.offsets = {0}};
  Buffer<std::string_view> pending;
  Buffer<std::uint32_t> ids;
  for (const std::string_view& text : texts) {
    ids.clear();
    is_id_list(text) ? append_ids_of_list(ids, text) : append_items_of_text(pending, text);
    for (const std::uint32_t id : ids) pending.push_back(dictionary.sorted_table()->entries[dictionary.ranks()[id]]);
    end_row(lists, lists.ids.size() + pending.size());
    if (pending.size() < kItemsAtOnce && &text != &texts.back()) continue;
    items->dictionary.intern(pending, true, pending.size(), lists.ids.extend(pending.size()));
    pending.clear();
  }
  items->dictionary.sort();
  to_ranks(lists.ids, items->dictionary);
  lists.table = {items, items->dictionary.sorted_table().get()};
  return lists;
}

/// Spells each id as ASCII characters that sort as it does, seven bits to each.
template <std::size_t kWidth>
OVATE_VECTORIZED void spell(std::span<const std::uint32_t> ids, char* __restrict out) {
  for (std::size_t i = 0; i < ids.size(); ++i) {
    for (std::size_t place = 0; place < kWidth; ++place)
      out[kWidth * i + place] = static_cast<char>(ids[i] >> 7 * (kWidth - 1 - place) & 0x7F);
  }
}

}  // namespace

StringColumn parse_lists(std::span<const std::string_view> texts, const SharedDictionary& dictionary) {
  const bool has_only_ids = std::ranges::all_of(texts, [](auto text) { return is_null(text) || is_id_list(text); });
  StringColumn lists = (has_only_ids ? parse_id_lists : parse_any_lists)(texts, dictionary);
  const auto is_not_one_apart = [](std::uint32_t start, std::uint32_t end) { return end != start + 1; };
  if (std::ranges::adjacent_find(lists.offsets, is_not_one_apart) == lists.offsets.end()) lists.offsets.clear();
  return lists;
}

void put_in_declared_order(StringColumn& lists, MultiValueHandling handling) {
  if (handling == MultiValueHandling::Array) return;
  std::uint32_t* const ids = lists.ids.data();
  std::uint32_t start = 0, kept = 0;
  for (std::uint32_t& end : std::span(lists.offsets).subspan(1)) {
    if (end - start > 1) sort_keys(std::span(ids + start, ids + end));
    if (handling == MultiValueHandling::SortedSet) {
      const std::uint32_t count = std::unique(ids + start, ids + end) - (ids + start);
      std::memmove(ids + kept, ids + start, count * sizeof *ids);
      kept += count;
    } else {
      kept = end;
    }
    start = std::exchange(end, kept);
  }
  lists.ids.resize(kept);
}

Buffer<std::uint32_t> rank_lists(const StringColumn& lists) {
  const std::size_t entries = lists.table->entries.size();
  const std::size_t width = entries <= 1 << 14 ? 2 : entries <= 1 << 28 ? 4 : 5;
  Buffer<char> spelled(width * lists.ids.size() + 1);
  (width == 2 ? spell<2> : width == 4 ? spell<4> : spell<5>)(lists.ids, spelled.data());
  Buffer<std::string_view> texts(lists.rows());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const auto ids = lists.ids_of(row);
    const bool is_only_null = ids.size() == 1 && is_null(lists.table->entries[ids[0]]);
    texts[row] = {&spelled[width * lists.offsets[row]], is_only_null ? 0 : width * ids.size()};
  }
  return rank_strings(texts, true).ranks;
}

}  // namespace ovate
