#include "ingest/staged_columns.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/strings.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxColumns = 20'000;

}  // namespace

StagedColumns::StagedColumns(const DataSchema& schema, std::size_t dictionary_bytes)
    : schema_(schema), budget_{.limit = dictionary_bytes} {
  time_ = &add({{.name = std::string(kTimeColumn), .type = ColumnType{ColumnType::Kind::Long}}});
  for (const AggregatorPtr& aggregator : schema.metrics) {
    metrics_.push_back(&add({{.name = aggregator->name(), .type = aggregator->stored_type()}}));
    metrics_.back()->aggregator = aggregator;
    dimensions_[aggregator->name()] = nullptr;
  }
  for (const std::string& name : schema.dimensions.exclusions) dimensions_[name] = nullptr;
  dimensions_[std::string(kTimeColumn)] = nullptr;
  for (const DimensionSpec& listed : schema.dimensions.listed) {
    if (listed.name != kTimeColumn) dimensions_[listed.name] = &add(listed);
  }
}

StagedColumn& StagedColumns::add(DimensionSpec spec) {
  if (columns_.size() >= kMaxColumns) {
    fail("the input has more than {} columns, the last being {}; list the dimensions to keep", kMaxColumns,
         quoted_excerpt(spec.name));
  }
  if (!spec.automatic && !spec.type) spec.type = ColumnType{ColumnType::Kind::String};
  return columns_.emplace_back(columns_.size(), std::move(spec), budget_, schema_.granularity.rollup);
}

StagedColumn* StagedColumns::dimension_for(const std::string& field, std::optional<Appearance> seen) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = dimensions_.find(field); known != dimensions_.end()) {
    StagedColumn* column = known->second;
    if (column != nullptr && column->first_seen && seen) column->first_seen = std::min(*column->first_seen, *seen);
    return column;
  }
  const auto discovery = schema_.dimensions.discovery;
  if (!seen || discovery == DimensionsSpec::Discovery::None) return nullptr;
  StagedColumn& column = add({{.name = field, .automatic = discovery == DimensionsSpec::Discovery::Automatic}});
  column.first_seen = seen;
  return dimensions_[field] = &column;
}

std::vector<StagedColumn*> StagedColumns::sort_order() {
  std::vector<StagedColumn*> order;
  for (std::size_t index = 1 + metrics_.size(); index < columns_.size(); ++index) order.push_back(&columns_[index]);
  std::ranges::stable_sort(order, {}, &StagedColumn::first_seen);
  const auto& listed = schema_.dimensions.listed;
  const auto time = std::ranges::find(listed, kTimeColumn, &DimensionSpec::name);
  order.insert(order.begin() + (time == listed.end() ? 0 : time - listed.begin()), time_);
  return order;
}

void StagedColumns::sort_dictionaries() {
  parallel_for(columns_.size(), [&](std::size_t index) { columns_[index].dictionary.sort(); });
}

}  // namespace ovate
