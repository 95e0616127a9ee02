#include "ingest/segment_plan.h"

#include <map>

#include "ingest/staged_columns.h"

namespace ovate {

std::vector<Slice> slices_of(const std::vector<RunPtr>& runs) {
  std::vector<Slice> slices;
  for (const RunPtr& run : runs) {
    for (const Grouping::Part& part : run->parts()) slices.push_back({run, part});
  }
  return slices;
}

std::vector<SegmentPlan> plan_by_destination(std::vector<Slice> slices) {
  std::map<Destination, std::vector<Slice>> by_destination;
  for (Slice& slice : slices) by_destination[slice.part.destination].push_back(std::move(slice));
  std::vector<SegmentPlan> plans;
  for (auto& [destination, its_slices] : by_destination)
    plans.push_back({destination.chunk, {}, std::move(its_slices)});
  return plans;
}

std::vector<std::vector<Slice>> cut_slices(std::vector<Slice> slices, std::size_t rows) {
  std::vector<std::vector<Slice>> pieces;
  std::size_t room = 0;
  for (Slice& rest : slices) {
    while (rest.rows() > 0) {
      if (room == 0) {
        pieces.emplace_back();
        room = rows;
      }
      Slice& taken = pieces.back().emplace_back(rest);
      taken.part.end = rest.part.begin += static_cast<std::uint32_t>(std::min(room, rest.rows()));
      room -= taken.rows();
    }
  }
  return pieces;
}

BuildMemory::BuildMemory(std::span<const Slice> slices, const StagedColumns& staged) : to_encode(staged.size()) {
  // Bytes a row: loaded; more while the column is encoded; and more again if its strings have no dictionary yet.
  constexpr std::size_t kLoaded = 8;
  constexpr std::size_t kEncoding = 28;
  constexpr std::size_t kRankingTexts = 50;
  constexpr std::size_t kSorting = 8;
  // An id in a list is staged in two bytes, and then held several times over in four.
  constexpr std::size_t kListGrowth = 5;
  std::vector<std::size_t> to_load(staged.size());
  for (const Slice& slice : slices) {
    to_sort += slice.rows() * kSorting;
    for (std::size_t index = 0; index < slice.run->column_count(); ++index) {
      if (!slice.run->has_values(index)) continue;
      const std::size_t text_bytes = (staged[index].has_id_lists ? kListGrowth : 1) * slice.run->text_bytes(index) *
                                     slice.rows() / slice.run->rows();
      const std::size_t loaded = slice.rows() * (text_bytes > 0 ? 3 * kLoaded : kLoaded) + text_bytes;
      at_most += loaded;
      to_load[index] += loaded;
      to_encode[index] += loaded + slice.rows() * (text_bytes > 0 ? kRankingTexts : kEncoding) + text_bytes;
    }
  }
  // The sort holds on to one column while it loads the next.
  at_least = to_sort + std::ranges::max(to_load) + std::ranges::max(to_encode);
  at_most += at_least;
}

}  // namespace ovate
