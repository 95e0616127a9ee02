#include "ingest/run_builder.h"

#include <absl/container/flat_hash_map.h>

#include "column/gather.h"
#include "ingest/hashing.h"

namespace ovate {
namespace {

/// Whether a field holds only objects and lists of containers, which are not discovered as strings.
bool is_nested(const Column& field) {
  const auto is_container = [](const Value& value) { return value.is_object() || value.is_array(); };
  const auto* mixed = std::get_if<ValueColumn>(&field);
  return mixed != nullptr && std::ranges::all_of(mixed->values, [&](const Value& value) {
           return value.is_array() ? std::ranges::any_of(value.as_array(), is_container)
                                   : value.is_null() || value.is_object();
         });
}

}  // namespace

RunBuilder::RunBuilder(StagedColumns& staged, ChunkMap& chunks)
    : staged_(staged), time_column_(staged.time()), chunks_(chunks), columns_(1 + staged.metrics().size()) {
  for (const StagedColumn* metric : staged.metrics()) accumulators_.push_back(metric->aggregator->make_accumulator());
}

StagedColumn* RunBuilder::dimension_for(const std::string& field, std::optional<Appearance> seen) {
  if (const auto known = known_fields_.find(field); known != known_fields_.end()) return known->second;
  StagedColumn* column = staged_.dimension_for(field, seen);
  // A transform's name may still turn up in the input, and be discovered then.
  if (column != nullptr || seen) known_fields_.emplace(field, column);
  if (column != nullptr) {
    columns_.resize(std::max(columns_.size(), column->index + 1));
    readers_.resize(columns_.size());
    readers_[column->index] = std::make_unique<DimensionReader>(*column);
  }
  return column;
}

std::vector<RunBuilder::KeyCells> RunBuilder::read_keys(const SelectedRows& rows, Appearance batch,
                                                        ConversionReport& report) {
  batch_times_ = {.kind = CellKind::Long, .rows = rows.times.size(), .words = rows.times};
  const bool discovers_nested = staged_.schema().dimensions.discovery != DimensionsSpec::Discovery::Strings;
  std::vector<KeyCells> keys = {{&time_column_, &batch_times_}};
  for (const auto& [name, field] : rows.fields.columns) {
    const bool can_be_discovered = batch.column < rows.input_fields && (discovers_nested || !is_nested(*field));
    StagedColumn* column = dimension_for(name, can_be_discovered ? std::optional(batch) : std::nullopt);
    if (column != nullptr) keys.push_back({column, &readers_[column->index]->read(field, report)});
    ++batch.column;
  }
  return keys;
}

void RunBuilder::append(const std::vector<KeyCells>& keys, const Buffer<std::uint32_t>* selected) {
  for (const auto& [column, cells] : keys) {
    Cells& run_cells = columns_[column->index];
    run_cells.pad_to(rows_);
    run_cells.append(*cells, *column, selected);
    run_cells.own_texts(rows_);
  }
  rows_ += static_cast<std::uint32_t>(selected != nullptr ? selected->size() : batch_times_.rows);
}

Buffer<std::uint32_t> RunBuilder::roll_up(std::vector<KeyCells> keys, std::size_t batch_rows) {
  Buffer<std::uint64_t> hashes(batch_rows, 0);
  std::vector<bool> in_batch(columns_.size());
  for (const auto& [column, cells] : keys) {
    cells->hash_into(hashes, mix(column->index, 0));
    in_batch[column->index] = true;
  }
  // A dimension that this batch lacks is null in it, and has to match as such.
  for (std::size_t index = 0; index < readers_.size(); ++index) {
    if (in_batch[index] || !readers_[index] || columns_[index].rows == 0) continue;
    keys.push_back({&readers_[index]->column(), &readers_[index]->nulls(batch_rows)});
  }

  Buffer<std::uint32_t> groups(batch_rows);
  Buffer<std::uint32_t> new_rows;
  std::uint32_t group_count = rows_;
  groups_.assign(hashes, group_count, groups.data(), new_rows);
  append(keys, &new_rows);

  // The few rows whose hash misled get a group of their own.
  Buffer<std::uint8_t> differs(batch_rows, 0);
  for (const auto& [column, cells] : keys) cells->compare(columns_[column->index], groups, differs);
  new_rows.clear();
  for (auto* at = differs.begin(); (at = std::find(at, differs.end(), 1)) != differs.end(); ++at) {
    groups[at - differs.begin()] = group_count++;
    new_rows.push_back(static_cast<std::uint32_t>(at - differs.begin()));
  }
  if (!new_rows.empty()) append(keys, &new_rows);
  return groups;
}

void RunBuilder::add(const SelectedRows& rows, Appearance batch, ConversionReport& report) {
  std::vector<KeyCells> keys = read_keys(rows, batch, report);
  Buffer<std::uint32_t> groups;
  if (staged_.schema().granularity.rollup) {
    groups = roll_up(std::move(keys), rows.times.size());
  } else {
    groups = row_numbers(accumulators_.empty() ? 0 : rows.times.size(), rows_);
    append(keys, nullptr);
  }
  for (const auto& accumulator : accumulators_) {
    accumulator->grow(rows_);
    accumulator->add(rows.fields, groups, &report);
  }
}

std::size_t RunBuilder::bytes() const {
  std::size_t bytes = groups_.bytes();
  for (const Cells& cells : columns_) bytes += cells.bytes();
  for (const auto& accumulator : accumulators_) bytes += accumulator->allocated_bytes();
  return bytes;
}

Grouping RunBuilder::group_by_chunk() {
  const Buffer<Instant>& times = columns_[time_column_.index].words;
  Interval chunk = chunks_.chunk_of(times[0]);
  if (std::ranges::all_of(times, [chunk](Instant time) { return chunk.contains(time); })) {
    return Grouping::whole({chunk}, rows_);
  }
  std::vector<Destination> destinations;
  absl::flat_hash_map<Instant, std::uint32_t> by_start;
  Buffer<std::uint32_t> choices(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    chunk = chunks_.chunk_of(times[row]);
    const auto [entry, is_new] = by_start.try_emplace(chunk.start, destinations.size());
    if (is_new) destinations.push_back({chunk});
    choices[row] = entry->second;
  }
  return Grouping::of(destinations, choices);
}

std::shared_ptr<Run> RunBuilder::finish(Run::Position position) {
  groups_.clear();
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    columns_[staged_.metrics()[i]->index] = cells_of(accumulators_[i]->finish());
  }
  for (Cells& cells : columns_) {
    if (cells.rows > 0) cells.pad_to(rows_);
  }
  auto run = std::make_shared<Run>(position, columns_, group_by_chunk());
  for (Cells& cells : columns_) cells.clear();
  rows_ = 0;
  return run;
}

}  // namespace ovate
