#include "query/groups.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "column/sort.h"
#include "query/ranked_column.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxSliceMorsels = 32;
/// Below this, merging waits until the end.
constexpr std::size_t kUnmergedGroups = 4'000'000;

struct Slice {
  const PartReader* part;
  std::size_t first_morsel;
  std::size_t end_morsel;
};

/// As few as keep the threads busy, since every slice adds groups to merge.
std::vector<Slice> cut_into_slices(const std::vector<PartReaderPtr>& parts, std::size_t threads) {
  std::size_t morsels = 0;
  for (const PartReaderPtr& part : parts) morsels += part->morsel_count();
  const std::size_t longest = std::clamp<std::size_t>((morsels + threads - 1) / threads, 1, kMaxSliceMorsels);
  std::vector<Slice> slices;
  for (const PartReaderPtr& part : parts) {
    const std::size_t count = part->morsel_count();
    const std::size_t cuts = (count + longest - 1) / longest;
    for (std::size_t cut = 0; cut < cuts; ++cut) {
      slices.push_back({part.get(), count * cut / cuts, count * (cut + 1) / cuts});
    }
  }
  return slices;
}

Interval covered_by(const PartReader& part, const Granularity& granularity) {
  const Interval span = part.time_span();
  return span.empty() ? span : part.interval().intersect({span.start, granularity.bucket(span.end - 1).end});
}

/// Copies the strings of the keys, so that their segment can be closed.
void detach(Groups& groups) {
  for (ColumnPtr& key : groups.keys) {
    if (!std::holds_alternative<StringColumn>(*key)) continue;
    StringColumn strings = with_sorted_table(std::get<StringColumn>(*key));
    auto table = std::make_shared<StringTable>();
    for (const std::string_view entry : strings.table->entries) {
      table->entries.push_back(is_null(entry) ? entry : table->arena.copy(entry));
    }
    table->sorted = table->padded = true;
    strings.table = std::move(table);
    key = share(std::move(strings));
  }
}

Groups no_groups(const GroupingPlan& grouping) {
  Groups none;
  if (!grouping.granularity.is_all()) none.keys.push_back(share(LongColumn{}));
  for (const QueryDimension& key : grouping.dimensions) none.keys.push_back(cast_column(share(NullColumn{}), key.type));
  return none;
}

/// Numbers the distinct combinations of the keys in their order.
Ranks rank_keys(std::vector<RankedColumn>& keys, std::size_t rows) {
  if (keys.empty() || rows == 0) return {Buffer<std::uint32_t>(rows, 0), std::min<std::size_t>(rows, 1)};
  Ranks combined = std::move(keys[0].ranks);
  for (std::size_t next = 1; next < keys.size();) {
    Buffer<std::int64_t> packed(rows);
    std::ranges::copy(combined.of_row, packed.begin());
    std::size_t room = std::numeric_limits<std::int64_t>::max() / combined.count;
    for (; next < keys.size() && keys[next].ranks.count <= room; ++next) {
      const Ranks& key = keys[next].ranks;
      const auto width = static_cast<std::int64_t>(key.count);
      for (std::size_t row = 0; row < rows; ++row) packed[row] = packed[row] * width + key.of_row[row];
      room /= key.count;
    }
    auto ranking = rank_numbers(packed);
    combined = {std::move(ranking.ranks), ranking.distinct.size()};
  }
  return combined;
}

std::unique_ptr<Accumulator> merge_totals(std::span<const Groups> pieces, std::size_t index,
                                          const Aggregator& aggregator, const Ranks& groups) {
  auto accumulator = aggregator.make_accumulator();
  accumulator->allow_overflow();
  accumulator->grow(groups.count);
  const std::uint32_t* next = groups.of_row.data();
  for (const Groups& piece : pieces) {
    if (!piece.totals.empty() && piece.rows > 0) accumulator->merge(*piece.totals[index], {next, piece.rows});
    next += piece.rows;
  }
  return accumulator;
}

std::size_t total_rows(std::span<const Groups> pieces) {
  std::size_t rows = 0;
  for (const Groups& piece : pieces) rows += piece.rows;
  return rows;
}

/// Whether the pieces after the first, which is the latest merge, have grown enough to pay for another.
bool is_time_to_merge(std::span<const Groups> pieces, std::size_t memory_bytes) {
  std::size_t new_bytes = 0;
  for (const Groups& piece : pieces.subspan(1)) new_bytes += piece.totals_bytes;
  return new_bytes > memory_bytes / 2 || total_rows(pieces) > std::max(kUnmergedGroups, 2 * pieces[0].rows);
}

}  // namespace

void check_totals_size(std::size_t bytes, std::size_t max_bytes) {
  if (bytes <= max_bytes) return;
  throw QueryTooLarge("the query's totals need more than the memory budget; filter it, or group by less");
}

void check_group_count(std::size_t groups) {
  if (groups <= kMaxGroups) return;
  throw QueryTooLarge(text("the query makes more than {} groups; filter it, or group by less", kMaxGroups));
}

Groups merge_groups(std::span<const Groups> pieces, std::span<const AggregatorPtr> aggregators,
                    std::size_t max_totals_bytes) {
  std::vector<RankedColumn> keys(pieces[0].keys.size());
  parallel_for(keys.size(), [&](std::size_t key) {
    std::vector<ColumnPtr> columns;
    for (const Groups& piece : pieces) columns.push_back(piece.keys[key]);
    keys[key] = concatenate_and_rank(columns);
  });
  const Ranks groups = rank_keys(keys, total_rows(pieces));
  check_group_count(groups.count);

  Groups merged{groups.count, std::vector<ColumnPtr>(keys.size()), std::vector<ColumnPtr>(aggregators.size())};
  std::atomic<std::size_t> totals_bytes = 0;
  parallel_for(aggregators.size() + 1, [&](std::size_t index) {
    if (index < aggregators.size()) {
      const auto accumulator = merge_totals(pieces, index, *aggregators[index], groups);
      check_totals_size(totals_bytes += accumulator->allocated_bytes(), max_totals_bytes);
      merged.totals[index] = share(accumulator->finish());
      return;
    }
    Buffer<std::uint32_t> examples(groups.count);
    for (std::uint32_t row = 0; row < groups.of_row.size(); ++row) examples[groups.of_row[row]] = row;
    for (std::size_t key = 0; key < keys.size(); ++key) merged.keys[key] = share(take(keys[key].column, examples));
  });
  merged.totals_bytes = totals_bytes;
  return merged;
}

GroupedRows group_rows(const GroupingPlan& grouping, const Execution& run) {
  const std::size_t memory_bytes = run.job.resources.memory_bytes;
  GroupedRows result;
  std::vector<Groups> pieces{no_groups(grouping)};
  for (std::size_t next_part = 0; next_part < run.parts.size();) {
    const std::vector<PartReaderPtr> parts = run.open_some(next_part);
    next_part += parts.size();
    const bool is_last = next_part == run.parts.size();
    for (const PartReaderPtr& part : parts) result.covered.push_back(covered_by(*part, grouping.granularity));

    const std::vector<Slice> slices = cut_into_slices(parts, run.job.resources.threads);
    const std::size_t first = pieces.size();
    pieces.resize(first + slices.size());
    parallel_for(slices.size(), [&](std::size_t index) {
      const Slice& slice = slices[index];
      pieces[first + index] = group_slice(grouping, *slice.part, slice.first_morsel, slice.end_morsel, run);
      if (!is_last) detach(pieces[first + index]);
    });
    if (!is_last && is_time_to_merge(pieces, memory_bytes)) {
      pieces = {merge_groups(pieces, grouping.aggregators, memory_bytes)};
      detach(pieces[0]);
    }
  }
  run.check();
  std::erase_if(result.covered, [](Interval interval) { return interval.empty(); });
  result.groups = merge_groups(pieces, grouping.aggregators, memory_bytes);
  return result;
}

}  // namespace ovate
