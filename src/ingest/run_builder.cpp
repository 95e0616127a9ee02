#include "ingest/run_builder.h"

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "base/parallel.h"
#include "column/gather.h"

namespace ovate {

RunBuilder::RunBuilder(const StagedColumns& staged, ChunkMap& chunks)
    : staged_(staged), chunks_(chunks), columns_(1 + staged.metrics().size()) {
  for (const StagedColumn* metric : staged.metrics()) accumulators_.push_back(metric->aggregator->make_accumulator());
}

void RunBuilder::append(const StagedBatch& batch, const Buffer<std::uint32_t>* selected) {
  for (const auto& [column, cells] : batch.keys) {
    columns_.resize(std::max(columns_.size(), column->index + 1));
    key_columns_.resize(columns_.size());
    key_columns_[column->index] = column;
    Cells& run_cells = columns_[column->index];
    run_cells.pad_to(rows_);
    run_cells.append(*cells, *column, selected);
    run_cells.own_texts(rows_);
  }
  rows_ += static_cast<std::uint32_t>(selected != nullptr ? selected->size() : batch.rows());
}

Buffer<std::uint32_t> RunBuilder::roll_up(StagedBatch& batch) {
  // A dimension that this batch lacks is null in it, and has to match as such.
  std::vector<StagedColumn*> lacking = key_columns_;
  for (const auto& [column, cells] : batch.keys) {
    if (column->index < lacking.size()) lacking[column->index] = nullptr;
  }
  std::deque<Cells> nulls;
  for (StagedColumn* column : lacking) {
    if (column != nullptr) batch.keys.push_back({column, &nulls.emplace_back(Cells{.rows = batch.rows()})});
  }

  Buffer<std::uint32_t> groups(batch.rows());
  Buffer<std::uint32_t> new_rows;
  std::uint32_t group_count = rows_;
  groups_.assign(batch.hashes, group_count, groups.data(), new_rows);
  append(batch, &new_rows);

  // The few rows whose hash misled get a group of their own.
  Buffer<std::uint8_t> differs(batch.rows(), 0);
  for (const auto& [column, cells] : batch.keys) cells->compare(columns_[column->index], groups, differs);
  new_rows.clear();
  for (auto* at = differs.begin(); (at = std::find(at, differs.end(), 1)) != differs.end(); ++at) {
    groups[at - differs.begin()] = group_count++;
    new_rows.push_back(static_cast<std::uint32_t>(at - differs.begin()));
  }
  if (!new_rows.empty()) append(batch, &new_rows);
  return groups;
}

RunBuilder::Places RunBuilder::add_keys(StagedBatch& batch) {
  if (staged_.schema().granularity.rollup) return {roll_up(batch), rows_, rows_reserved_};
  Buffer<std::uint32_t> groups = row_numbers(accumulators_.empty() ? 0 : batch.rows(), rows_);
  append(batch, nullptr);
  return {std::move(groups), rows_};
}

void RunBuilder::add_metric(std::size_t metric, const StagedBatch& batch, const Places& places,
                            ConversionReport& report) {
  Accumulator& accumulator = *accumulators_[metric];
  const std::size_t bytes_before = accumulator.allocated_bytes();
  accumulator.reserve(places.rows_reserved);
  accumulator.grow(places.rows_in_run);
  const std::optional<Batch>& input = batch.metric_inputs[metric];
  accumulator.add(input ? *input : batch.fields, places.groups, &report);
  metric_bytes_ += accumulator.allocated_bytes() - bytes_before;
}

void RunBuilder::reserve(std::size_t rows) {
  rows_reserved_ = rows;
  for (Cells& cells : columns_) cells.reserve(rows);
}

std::size_t RunBuilder::key_bytes() const {
  std::size_t bytes = groups_.bytes();
  for (const Cells& cells : columns_) bytes += cells.bytes();
  return bytes;
}

Grouping RunBuilder::group_by_chunk() {
  const Buffer<Instant>& times = columns_[staged_.time().index].words;
  Interval chunk = chunks_.chunk_of(times[0]);
  if (std::ranges::all_of(times, [chunk](Instant time) { return chunk.contains(time); })) {
    return Grouping::whole({chunk}, rows_);
  }
  std::vector<Destination> destinations;
  absl::flat_hash_map<Instant, std::uint32_t> by_start;
  Buffer<std::uint32_t> choices(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    if (row > 0 && chunk.contains(times[row])) {
      choices[row] = choices[row - 1];
      continue;
    }
    chunk = chunks_.chunk_of(times[row]);
    const auto [entry, is_new] = by_start.try_emplace(chunk.start, destinations.size());
    if (is_new) destinations.push_back({chunk});
    choices[row] = entry->second;
  }
  return Grouping::of(destinations, choices);
}

std::shared_ptr<Run> RunBuilder::finish(Run::Position position) {
  groups_.clear();
  Grouping grouping;
  // Grouping the rows is one more piece of work, beside that of each metric.
  parallel_for(accumulators_.size() + 1, [&](std::size_t i) {
    if (i == 0) grouping = group_by_chunk();
    if (i > 0) columns_[staged_.metrics()[i - 1]->index] = cells_of(accumulators_[i - 1]->finish());
  });
  for (Cells& cells : columns_) {
    if (cells.rows > 0) cells.pad_to(rows_);
  }
  auto run = std::make_shared<Run>(position, columns_, std::move(grouping));
  // A long run's buffers are not kept, since its users may have moved on.
  for (Cells& cells : columns_) rows_reserved_ > 0 ? void(cells = {}) : cells.clear();
  key_columns_.clear();
  rows_ = 0;
  rows_reserved_ = 0;
  metric_bytes_ = 0;
  return run;
}

}  // namespace ovate
