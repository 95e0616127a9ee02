#include <algorithm>

#include "column/gather.h"
#include "query/result_order.h"
#include "query/result_table.h"

namespace ovate {
namespace {

/// Groups again for each set of dimensions, with null for the others. A leading key keeps the sets apart and in order.
Groups subtotals_of(const GroupByQuery& query, const Groups& groups) {
  const std::size_t first_dimension = query.granularity.is_all() ? 0 : 1;
  std::vector<Groups> pieces;
  std::int64_t set_number = 0;
  for (const std::vector<std::string>& names : query.subtotals) {
    Groups piece = groups;
    for (std::size_t index = 0; index < query.dimensions.size(); ++index) {
      const QueryDimension& dimension = query.dimensions[index];
      if (std::ranges::find(names, dimension.name) != names.end()) continue;
      piece.keys[first_dimension + index] = cast_column(share(NullColumn{piece.rows}), dimension.type);
    }
    piece.keys.insert(piece.keys.begin(), share(LongColumn{Buffer<std::int64_t>(piece.rows, set_number++), {}}));
    piece = merge_groups(std::array{piece}, query.aggregators);
    pieces.push_back(std::move(piece));
  }
  Groups all = merge_groups(pieces, query.aggregators);
  all.keys.erase(all.keys.begin());
  return all;
}

/// Groups come by time and then by dimensions, and rows that are equal in these stay so.
std::vector<Ordering> orderings_of(const GroupByQuery& query) {
  std::vector<Ordering> orderings = query.order;
  if (query.sort_by_dimensions_first && query.subtotals.empty()) {
    for (const QueryDimension& dimension : query.dimensions) orderings.push_back({dimension.name});
  } else if (!query.sort_by_dimensions_first && !orderings.empty() && !query.granularity.is_all()) {
    orderings.insert(orderings.begin(), {std::string(kTimeColumn)});
  }
  return orderings;
}

void write_arrays(const GroupByQuery& query, const ResultTable& table, std::span<const std::uint32_t> shown,
                  ArrayWriter& writer) {
  std::vector<std::string> names = table.names;
  if (!query.granularity.is_all()) names.emplace(names.begin(), kTimeColumn);
  const JsonRows rows(table.shown, names, JsonRows::Shape::Array);
  for (const std::uint32_t row : shown) rows.append(writer.item(), row);
}

void write_events(const ResultTable& table, std::span<const std::uint32_t> shown, ArrayWriter& writer) {
  const JsonRows rows(table.shown, table.names, JsonRows::Shape::Object);
  for (const std::uint32_t row : shown) {
    TextBuffer& out = writer.timed_item(R"({"version":"v1","timestamp":)", table.time(row), R"(,"event":)");
    rows.append(out, row);
    out.push_back('}');
  }
}

}  // namespace

void answer(const GroupByQuery& query, const Execution& run, const AnswerSink& sink) {
  Groups groups = group_rows({query.granularity, query.dimensions, query.aggregators}, run).groups;
  if (groups.keys.empty() && groups.rows == 0) groups = merge_groups(std::array{Groups{1, {}, {}}}, query.aggregators);
  if (!query.subtotals.empty()) groups = subtotals_of(query, groups);
  const ResultTable table(query, groups, start_of_rows({}, run.plan));

  Buffer<std::uint32_t> rows = query.having ? query.having->passing_rows(table.finalized) : row_numbers(groups.rows);
  ResultOrder(table.finalized, orderings_of(query)).sort(rows, query.offset + query.limit);
  const auto shown = std::span(rows).subspan(std::min(query.offset, rows.size()));

  ArrayWriter writer(run, sink, query.granularity.zone());
  query.result_as_array ? write_arrays(query, table, shown, writer) : write_events(table, shown, writer);
  writer.finish();
}

}  // namespace ovate
