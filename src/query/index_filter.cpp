#include "query/index_filter.h"

#include <algorithm>
#include <numeric>

namespace ovate {
namespace {

bool has_indexes(const Filter& filter, const QueryPlan& plan, const SegmentReader& segment) {
  if (filter.shape() != Filter::Shape::Leaf) {
    return std::ranges::all_of(filter.children(),
                               [&](const auto& child) { return has_indexes(*child, plan, segment); });
  }
  if (filter.column() == nullptr || plan.find_virtual(*filter.column()) != nullptr) return false;
  const ColumnReader* column = segment.find(*filter.column());
  return column != nullptr && column->info().has_index && column->dictionary() != nullptr;
}

RowSet rows_of_leaf(const Filter& filter, Truth least, const SegmentReader& segment) {
  const ColumnReader& column = *segment.find(*filter.column());
  Buffer<std::uint32_t> ids;
  for (const EntryRange range : filter.entries_at_least(column.dictionary(), least)) {
    std::uint32_t* first = ids.extend(range.end - range.begin);
    std::iota(first, ids.end(), range.begin);
  }
  RowSet rows(segment.rows());
  column.add_rows_of(ids, rows);
  return rows;
}

RowSet rows_at_least(const Filter& filter, Truth least, const SegmentReader& segment) {
  if (filter.shape() == Filter::Shape::Leaf) return rows_of_leaf(filter, least, segment);
  if (filter.shape() == Filter::Shape::Not) {
    RowSet rows = rows_at_least(*filter.children()[0], least == Truth::True ? Truth::Unknown : Truth::True, segment);
    rows.invert();
    return rows;
  }
  const bool needs_all = filter.shape() == Filter::Shape::And;
  RowSet rows(segment.rows());
  if (needs_all) rows.invert();
  for (const FilterPtr& child : filter.children()) {
    const RowSet of_child = rows_at_least(*child, least, segment);
    needs_all ? rows &= of_child : rows |= of_child;
  }
  return rows;
}

void add_condition(const Filter& filter, const QueryPlan& plan, const SegmentReader& segment, IndexedFilter& result) {
  if (filter.shape() == Filter::Shape::And) {
    for (const FilterPtr& child : filter.children()) add_condition(*child, plan, segment, result);
  } else if (!has_indexes(filter, plan, segment)) {
    result.residual.push_back(&filter);
  } else if (result.rows) {
    *result.rows &= rows_at_least(filter, Truth::True, segment);
  } else {
    result.rows = rows_at_least(filter, Truth::True, segment);
  }
}

}  // namespace

IndexedFilter apply_indexes(const QueryPlan& plan, const SegmentReader& segment) {
  IndexedFilter result;
  if (plan.filter) add_condition(*plan.filter, plan, segment, result);
  return result;
}

}  // namespace ovate
