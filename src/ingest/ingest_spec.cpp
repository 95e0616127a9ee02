#include "ingest/ingest_spec.h"

#include <unordered_set>

namespace ovate {

FieldSelection DataSchema::fields() const {
  FieldSelection selection{.time_column = timestamp.column,
                           .time_is_optional = timestamp.missing_value.has_value(),
                           .discover = dimensions.discovery != DimensionsSpec::Discovery::None,
                           .discover_nested = dimensions.discovery == DimensionsSpec::Discovery::Automatic,
                           .excluded = dimensions.exclusions};
  std::unordered_set<std::string> named;
  std::unordered_set<std::string> read_as_text;
  const auto need = [&](const std::string& field, bool as_number) {
    if (field == kTimeColumn && field != timestamp.column) return;
    if (named.insert(field).second) selection.named.push_back(field);
    if (!as_number) read_as_text.insert(field);
  };
  const auto is_computed = [&](const std::string& field) {
    return std::ranges::count(transform.transforms, field, &TransformSpec::Transform::name) > 0;
  };

  need(timestamp.column, false);
  for (const DimensionSpec& dimension : dimensions.listed) {
    if (!is_computed(dimension.name)) need(dimension.name, dimension.type && dimension.type->is_number());
  }
  for (const AggregatorPtr& metric : metrics) {
    const bool reads_number = metric->stored_type().is_number() && metric->to_json()["fieldName"].is_string();
    for (const std::string& field : metric->required_fields()) {
      if (!is_computed(field)) need(field, reads_number);
    }
  }
  for (const std::string& field : transform.required_fields()) need(field, false);
  for (const std::string& field : selection.named) {
    if (!read_as_text.contains(field)) selection.numeric.push_back(field);
  }
  return selection;
}

}  // namespace ovate
