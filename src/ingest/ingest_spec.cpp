#include "ingest/ingest_spec.h"

#include <unordered_map>

namespace ovate {

FieldSelection DataSchema::fields() const {
  FieldSelection selection{.time_column = timestamp.column,
                           .time_is_optional = timestamp.missing_value.has_value(),
                           .discover = dimensions.discovery != DimensionsSpec::Discovery::None,
                           .discover_nested = dimensions.discovery == DimensionsSpec::Discovery::Automatic,
                           .excluded = dimensions.exclusions};
  enum class Use : std::uint8_t { Number, Text, Other };
  std::unordered_map<std::string, Use> uses;
  const auto need = [&](const std::string& field, Use use) {
    if (field == kTimeColumn && field != timestamp.column) return;
    const auto [known, is_new] = uses.emplace(field, use);
    if (is_new) selection.named.push_back(field);
    if (known->second != use) known->second = Use::Other;
  };
  const auto is_computed = [&](const std::string& field) {
    return std::ranges::count(transform.transforms, field, &TransformSpec::Transform::name) > 0;
  };

  need(timestamp.column, Use::Other);
  for (const DimensionSpec& dimension : dimensions.listed) {
    if (is_computed(dimension.name)) continue;
    const bool is_text = dimension.type ? dimension.type->kind == ColumnType::Kind::String : !dimension.automatic;
    need(dimension.name, is_text                                         ? Use::Text
                         : dimension.type && dimension.type->is_number() ? Use::Number
                                                                         : Use::Other);
  }
  for (const AggregatorPtr& metric : metrics) {
    const bool reads_number = metric->stored_type().is_number() && metric->to_json()["fieldName"].is_string();
    for (const std::string& field : metric->required_fields()) {
      if (!is_computed(field)) need(field, reads_number ? Use::Number : Use::Other);
    }
  }
  for (const std::string& field : transform.required_fields()) need(field, Use::Other);
  for (const std::string& field : selection.named) {
    if (uses[field] == Use::Number) selection.numeric.push_back(field);
    if (uses[field] == Use::Text) selection.textual.push_back(field);
  }
  return selection;
}

}  // namespace ovate
