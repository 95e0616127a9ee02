#include "ingest/batch_stager.h"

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

BatchStager::BatchStager(StagedColumns& staged) : staged_(staged), time_column_(staged.time()) {
  for (const StagedColumn* metric : staged.metrics()) metric_readers_.push_back(metric->aggregator->make_accumulator());
}

DimensionReader* BatchStager::reader_for(const std::string& field, std::optional<Appearance> seen) {
  if (const auto known = readers_.find(field); known != readers_.end()) return known->second.get();
  StagedColumn* column = staged_.dimension_for(field, seen);
  // A transform's name may still turn up in the input, and be discovered then.
  if (column == nullptr && !seen) return nullptr;
  return (readers_[field] = column != nullptr ? std::make_unique<DimensionReader>(*column) : nullptr).get();
}

StagedBatch BatchStager::stage(const SelectedRows& rows, Appearance batch, ConversionReport& report) {
  times_ = {.kind = CellKind::Long, .rows = rows.times.size(), .words = rows.times};
  const bool discovers_nested = staged_.schema().dimensions.discovery != DimensionsSpec::Discovery::Strings;
  StagedBatch read{.keys = {{&time_column_, &times_}}, .fields = rows.fields};
  for (const auto& [name, field] : rows.fields.columns) {
    const bool can_be_discovered = batch.column < rows.input_fields && (discovers_nested || !is_nested(*field));
    DimensionReader* reader = reader_for(name, can_be_discovered ? std::optional(batch) : std::nullopt);
    if (reader != nullptr) read.keys.push_back({&reader->column(), &reader->read(field, report)});
    ++batch.column;
  }
  if (staged_.schema().granularity.rollup) {
    read.hashes.resize(read.rows(), 0);
    for (const auto& [column, cells] : read.keys) cells->hash_into(read.hashes, mix(column->index, 0));
  }
  for (const auto& reader : metric_readers_) read.metric_inputs.push_back(reader->read_ahead(rows.fields, report));
  return read;
}

}  // namespace ovate
