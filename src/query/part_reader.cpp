#include "query/part_reader.h"

#include <algorithm>

#include "column/gather.h"
#include "expression/json_path.h"
#include "query/time_index.h"
#include "query/timed_pairs.h"

namespace ovate {
namespace {

ColumnPtr walk(const Column& nested, const NestedPath& path) {
  std::vector<Value> found(row_count(nested));
  for (std::size_t row = 0; row < found.size(); ++row) {
    const Value root = value_at(nested, row);
    if (const Value* value = find_nested(root, path)) found[row] = *value;
  }
  return share(column_of(std::move(found)));
}

Buffer<std::uint32_t> rows_within(const Column& times, Interval interval) {
  const auto& values = std::get<LongColumn>(times).values;
  Buffer<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    if (interval.contains(values[row])) rows.push_back(row);
  }
  return rows;
}

}  // namespace

ColumnPtr keep_values(const ColumnPtr& column, const StringTest& keep) {
  enum Verdict : std::uint8_t { Untested, Kept, Dropped };
  const ColumnPtr converted = cast_column(column, {});
  const auto& strings = std::get<StringColumn>(*converted);
  Buffer<Verdict> verdicts(strings.table->entries.size(), Untested);
  StringColumn kept{strings.table, {}, {0}};
  for (std::size_t row = 0; row < strings.rows(); ++row) {
    for (const std::uint32_t id : strings.ids_of(row)) {
      if (verdicts[id] == Untested) verdicts[id] = keep(strings.table->entries[id]) ? Kept : Dropped;
      if (verdicts[id] == Kept) kept.ids.push_back(id);
    }
    kept.offsets.push_back(static_cast<std::uint32_t>(kept.ids.size()));
  }
  return share(std::move(kept));
}

SegmentMorsel::SegmentMorsel(const QueryPlan& plan, const SegmentReader& segment, std::size_t begin, std::size_t end)
    : plan_(plan), segment_(segment), begin_(begin), end_(end), columns_{end - begin, {}} {}

std::size_t SegmentMorsel::rows_before(std::size_t segment_row) const {
  const std::size_t row = std::clamp(segment_row, begin_, end_) - begin_;
  return kept_.empty() ? row : static_cast<std::size_t>(std::ranges::lower_bound(kept_, row) - kept_.begin());
}

void SegmentMorsel::keep(Buffer<std::uint32_t> rows) {
  if (rows.size() == columns_.rows) return;
  columns_ = take(columns_, rows);
  if (!kept_.empty()) {
    for (std::uint32_t& row : rows) row = kept_[row];
  }
  // Only the blocks between the first and the last row need decoding.
  const std::uint32_t first = rows.empty() ? 0 : rows[0];
  end_ = begin_ + (rows.empty() ? 0 : rows.back() + 1);
  begin_ += first;
  for (std::uint32_t& row : rows) row -= first;
  kept_ = rows.size() == end_ - begin_ ? Buffer<std::uint32_t>() : std::move(rows);
}

ColumnPtr SegmentMorsel::read(const std::string& name, const NestedPath* path) const {
  const ColumnReader* stored = segment_.find(name);
  if (stored == nullptr || rows() == 0) return share(NullColumn{rows()});
  Column all = path != nullptr ? stored->read_path(*path, begin_, end_) : stored->read(begin_, end_);
  return share(kept_.empty() ? std::move(all) : take(all, kept_));
}

ColumnPtr SegmentMorsel::compute(const VirtualColumn& computed) {
  if (const auto* values = std::get_if<VirtualColumn::FilteredValues>(&computed.source)) {
    return keep_values(column(values->column), values->keep);
  }
  if (const auto* field = std::get_if<VirtualColumn::NestedField>(&computed.source)) {
    const bool is_stored_field = !field->is_raw && plan_.find_virtual(field->column) == nullptr;
    const ColumnPtr found =
        is_stored_field ? read(field->column, &field->path) : walk(*column(field->column), field->path);
    return computed.type ? cast_column(found, *computed.type) : found;
  }
  const Expression& expression = *std::get<ExpressionPtr>(computed.source);
  const ColumnPtr result = expression.evaluate(batch(expression.required_fields()));
  const bool is_multi_value = std::holds_alternative<ValueColumn>(*result) && computed.type == ColumnType{};
  return is_multi_value ? cast_column(result, {}) : result;
}

ColumnPtr SegmentMorsel::column(const std::string& name) {
  if (ColumnPtr known = columns_.find(name)) return known;
  const VirtualColumn* computed = plan_.find_virtual(name);
  ColumnPtr result = computed != nullptr ? compute(*computed) : read(name, nullptr);
  columns_.set(name, result);
  return result;
}

Batch SegmentMorsel::batch(std::span<const std::string> names) {
  Batch result{rows(), {}};
  for (const std::string& name : names) result.set(name, column(name));
  return result;
}

PartReader::PartReader(const QueryPlan& plan, std::shared_ptr<const SegmentReader> segment, Interval interval,
                       std::size_t morsel_rows)
    : plan_(plan),
      segment_(std::move(segment)),
      interval_(interval),
      morsel_rows_(morsel_rows),
      end_(segment_->rows()) {
  if (!interval.contains(segment_->interval())) {
    checks_each_time_ = !segment_->is_sorted_by_time();
    if (!checks_each_time_) {
      TimeIndex times(*segment_);
      begin_ = times.first_row_from(interval.start, 0, end_);
      end_ = times.first_row_from(interval.end, begin_, end_);
    }
  }
  if (begin_ < end_) filter_ = apply_indexes(plan, *segment_);
}

std::size_t PartReader::morsel_count() const {
  return begin_ < end_ ? (end_ - 1) / morsel_rows_ - begin_ / morsel_rows_ + 1 : 0;
}

std::size_t PartReader::first_row_of(std::size_t morsel) const {
  return std::clamp((begin_ / morsel_rows_ + morsel) * morsel_rows_, begin_, end_);
}

SegmentMorsel PartReader::morsel(std::size_t index) const {
  const std::size_t begin = first_row_of(index);
  const std::size_t end = first_row_of(index + 1);
  SegmentMorsel morsel(plan_, *segment_, begin, end);
  if (filter_.rows) morsel.keep(filter_.rows->list(begin, end));
  if (checks_each_time_ && morsel.rows() > 0) {
    morsel.keep(rows_within(*morsel.column(std::string(kTimeColumn)), interval_));
  }
  for (const Filter* filter : filter_.residual) {
    if (morsel.rows() > 0) morsel.keep(filter->passing_rows(morsel.batch(filter->required_fields())));
  }
  return morsel;
}

Interval PartReader::time_span() const {
  const std::size_t rows = segment_->rows();
  if (rows == 0) return {};
  TimeIndex times(*segment_);
  if (segment_->is_sorted_by_time()) return {times.time_at(0), times.time_at(rows - 1) + 1};
  Interval span{kMaxInstant, kMinInstant};
  for (std::size_t row = 0; row < rows; ++row) {
    const Instant time = times.time_at(row);
    span = span.hull({time, time + 1});
  }
  return span;
}

Batch PartReader::scan(std::size_t index, std::span<const std::string> columns, std::size_t limit) const {
  SegmentMorsel rows = morsel(index);
  if (limit < rows.rows()) rows.keep(row_numbers(limit));
  Batch batch = rows.batch(columns);
  for (NamedColumn& named : batch.columns) {
    const ColumnReader* stored = plan_.find_virtual(named.name) != nullptr ? nullptr : segment_->find(named.name);
    if (stored != nullptr && is_timed_pair(stored->info().type)) {
      named.column = describe_pairs(*named.column, stored->info().type);
    }
  }
  return batch;
}

}  // namespace ovate
