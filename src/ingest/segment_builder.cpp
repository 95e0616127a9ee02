#include "ingest/segment_builder.h"

#include <bit>
#include <map>

#include "base/parallel.h"
#include "base/strings.h"
#include "column/gather.h"
#include "column/sort.h"
#include "ingest/memory_gate.h"
#include "ingest/row_order.h"
#include "ingest/segment_output.h"

namespace ovate {
namespace {

/// Builds the segments of one plan.
class SegmentBuilder {
 public:
  SegmentBuilder(const SegmentPlan& plan, const BuildContext& context, std::size_t memory_bytes)
      : plan_(plan),
        context_(context),
        schema_(context.staged.schema()),
        memory_(plan.slices, context.staged),
        keep_columns_(memory_.at_most <= memory_bytes),
        column_gate_(keep_columns_ ? -1 : memory_bytes - std::min(memory_.to_sort, memory_bytes)),
        loaded_(context.staged.size()) {
    for (StagedColumn* column : context.staged.sort_order()) {
      if (is_stored(*column)) dimensions_.push_back(column);
    }
    metrics_ = context.staged.metrics();
    std::ranges::sort(metrics_,
                      [](auto* left, auto* right) { return compare_as_java(left->spec.name, right->spec.name) < 0; });
    by_cost_ = dimensions_;
    by_cost_.insert(by_cost_.end(), metrics_.begin(), metrics_.end());
    std::ranges::stable_sort(by_cost_, std::greater(), [&](const StagedColumn* column) {
      return std::pair(memory_.to_encode[column->index], column->dictionary.ranks().size());
    });
  }

  /// A column is quickest to encode straight after it is loaded. But the sort loads on one thread, so where threads
  /// would be idle, `load_ahead` has them load all columns first.
  std::vector<SegmentRecord> build(bool load_ahead) {
    if (keep_columns_ && load_ahead)
      for_each_column([&](StagedColumn& column) { loaded_[column.index] = load(column); });
    sort();
    const PartitionsSpec& partitions = context_.tuning.partitions;
    const bool is_dynamic = partitions.kind == PartitionsSpec::Kind::Dynamic;
    const std::size_t max_rows = is_dynamic ? std::min<std::size_t>(partitions.rows_per_segment, rows()) : rows();
    for (std::size_t begin = 0; begin < rows(); begin += max_rows) write(begin, std::min(begin + max_rows, rows()));
    return std::move(records_);
  }

 private:
  /// A discovered dimension is left out of a segment in which it has no value.
  bool is_stored(const StagedColumn& column) const {
    return !column.first_seen || std::ranges::any_of(plan_.slices, [&](const Slice& slice) {
      return schema_.dimensions.include_all ? slice.run->has_column(column.index) : slice.run->has_values(column.index);
    });
  }

  void for_each_column(const std::function<void(StagedColumn&)>& work) {
    parallel_for(by_cost_.size(), [&](std::size_t i) {
      const MemoryGate::Pass pass(column_gate_, memory_.to_encode[by_cost_[i]->index]);
      context_.job.check_cancelled();
      work(*by_cost_[i]);
      if (!keep_columns_) release_free_memory();
    });
  }

  std::shared_ptr<const LoadedColumn> load(StagedColumn& column) const {
    if (loaded_[column.index]) return loaded_[column.index];
    context_.job.check_cancelled();
    if (!keep_columns_) release_free_memory();
    return std::make_shared<LoadedColumn>(read_cells(plan_.slices, column), column);
  }

  void sort() {
    RowOrder order = sort_rows(row_count(plan_.slices), dimensions_.size(), [&](std::size_t i) {
      std::shared_ptr<const LoadedColumn> column = load(*dimensions_[i]);
      if (keep_columns_) loaded_[dimensions_[i]->index] = column;
      return column;
    });
    order_ = std::move(order.rows);
    if (!schema_.granularity.rollup || order.ties.empty()) return;
    std::uint32_t at = 0;
    for (const RowOrder::Range tie : order.ties) {
      while (at <= tie.begin) group_starts_.push_back(at++);
      at = tie.end;
    }
    while (at <= order_.size()) group_starts_.push_back(at++);
  }

  /// After rollup.
  std::size_t rows() const { return group_starts_.empty() ? order_.size() : group_starts_.size() - 1; }

  /// Combines a metric for the stored rows [begin, end), some at a time, since a sketch is large while it is open.
  Column roll_up(StagedColumn& metric, std::size_t begin, std::size_t end) const {
    constexpr std::size_t kGroupsAtOnce = 4096;
    const std::shared_ptr<const LoadedColumn> partial = load(metric);
    const std::unique_ptr<Accumulator> accumulator = metric.aggregator->make_accumulator();
    Cells combined;
    Buffer<std::uint32_t> groups;
    for (std::size_t first = begin; first < end; first += kGroupsAtOnce) {
      const auto count = static_cast<std::uint32_t>(std::min(kGroupsAtOnce, end - first));
      const std::uint32_t* starts = &group_starts_[first];
      groups.clear();
      for (std::uint32_t group = 0; group < count; ++group) groups.resize(starts[group + 1] - starts[0], group);
      accumulator->grow(count);
      accumulator->merge(partial->take({&order_[starts[0]], groups.size()}), groups);
      Cells some = cells_of(accumulator->finish());
      combined.append(some, metric);
      combined.own_texts(first - begin);
    }
    return LoadedColumn(std::move(combined), metric).take(row_numbers(end - begin));
  }

  SegmentSchema segment_schema() const {
    const TimestampSpec& timestamp = schema_.timestamp;
    const Value missing = timestamp.missing_value ? Value(format_instant(*timestamp.missing_value)) : Value();
    SegmentSchema segment{
        .interval = plan_.chunk,
        .index_spec = context_.tuning.index_spec,
        .aggregators = Value::array(),
        .timestamp_spec = Value::object(
            {{"column", timestamp.column}, {"format", timestamp.parser.format()}, {"missingValue", missing}}),
        .query_granularity = schema_.granularity.query,
        .rollup = schema_.granularity.rollup};
    for (const StagedColumn* column : dimensions_) segment.dimensions.push_back(column->spec);
    for (const StagedColumn* column : metrics_) {
      segment.metrics.push_back(column->spec);
      segment.aggregators.push_back(column->aggregator->combining_json());
    }
    return segment;
  }

  void write_segment(std::size_t begin, std::size_t end) {
    Buffer<std::uint32_t> first_of_each_group;
    if (!group_starts_.empty()) first_of_each_group = gather(order_, {&group_starts_[begin], end - begin});
    const std::span<const std::uint32_t> source_rows(
        group_starts_.empty() ? &order_[begin] : first_of_each_group.data(), end - begin);

    const std::unique_ptr<SegmentUpload> upload =
        begin_segment(context_.sink, plan_.chunk, context_.tuning, context_.job);
    SegmentWriter writer(segment_schema(), *upload);
    for_each_column([&](StagedColumn& column) {
      const bool combines = column.aggregator && !group_starts_.empty();
      Column values = combines ? roll_up(column, begin, end) : load(column)->take(source_rows);
      if (end == rows()) loaded_[column.index] = nullptr;
      if (auto* strings = std::get_if<StringColumn>(&values)) *strings = with_sorted_table(std::move(*strings));
      writer.write(column.spec, values);
      context_.job.progress.done += order_.size() * (end - begin) / rows() / by_cost_.size();
    });
    writer.finish();

    SegmentRecord& record = records_.emplace_back(upload->finish());
    record.shard = plan_.shard;
    record.rows = static_cast<std::int64_t>(end - begin);
    for (const StagedColumn* column : dimensions_) {
      if (column != &context_.staged.time()) record.dimensions.push_back(column->spec.name);
    }
    for (const StagedColumn* column : metrics_) record.metrics.push_back(column->spec.name);
    context_.counts.stored += *record.rows;
  }

  /// Writes the stored rows [begin, end) as one segment or, where Druid could not load that, as several.
  void write(std::size_t begin, std::size_t end) {
    try {
      write_segment(begin, end);
    } catch (const ColumnTooLarge&) {
      if (end - begin == 1) throw;
      write(begin, begin + (end - begin) / 2);
      write(begin + (end - begin) / 2, end);
    }
  }

  const SegmentPlan& plan_;
  const BuildContext& context_;
  const DataSchema& schema_;
  const BuildMemory memory_;
  /// Whether the columns that the sort loads stay loaded until they are written. If not, no other plan is built
  /// meanwhile.
  const bool keep_columns_;
  MemoryGate column_gate_;
  std::vector<StagedColumn*> dimensions_;
  std::vector<StagedColumn*> metrics_;
  /// All of those, the slowest first, so that no thread is left alone with a long one.
  std::vector<StagedColumn*> by_cost_;
  std::vector<std::shared_ptr<const LoadedColumn>> loaded_;
  Buffer<std::uint32_t> order_;
  /// Where in `order_` each stored row's equals start, and the end. Empty if no rows roll up.
  Buffer<std::uint32_t> group_starts_;
  std::vector<SegmentRecord> records_;
};

}  // namespace

std::vector<SegmentRecord> build_segments(std::vector<SegmentPlan> plans, std::size_t memory_bytes,
                                          const BuildContext& context) {
  std::size_t rows = 0;
  for (const SegmentPlan& plan : plans) rows += row_count(plan.slices);
  context.job.progress.begin("building", rows);
  const std::size_t threads = context.job.resources.threads;
  std::vector<std::vector<SegmentRecord>> built(plans.size());
  // Plans are grouped by how many like them fit at once, since a thread that waited for memory could not help others.
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const std::size_t fitting = memory_bytes / (BuildMemory(plans[i].slices, context.staged).at_most + 1);
    groups[fitting >= threads ? threads : std::bit_floor(std::max<std::size_t>(fitting, 1))].push_back(i);
  }
  for (const auto& [at_once, group] : groups) {
    const auto build = [&](std::size_t place) {
      const bool leaves_threads_idle = std::min(at_once, group.size() - place) < threads;
      SegmentPlan& plan = plans[group[place]];
      built[group[place]] = SegmentBuilder(plan, context, memory_bytes).build(leaves_threads_idle);
      plan.slices = {};
    };
    parallel_for(group.size(), build, at_once);
  }
  std::vector<SegmentRecord> records;
  for (std::vector<SegmentRecord>& some : built) std::ranges::move(some, std::back_inserter(records));
  return records;
}

}  // namespace ovate
