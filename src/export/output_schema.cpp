#include "export/output_schema.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "expression/coercion.h"
#include "query/timed_pairs.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

ColumnType wider(const ColumnType& left, const ColumnType& right) {
  if (left == right) return left;
  if (left.kind >= Kind::Json || right.kind >= Kind::Json) return {Kind::Json};
  const Kind first = item_type(left.kind);
  const Kind second = item_type(right.kind);
  const bool has_text = first == Kind::String || second == Kind::String;
  if (!left.is_array() && !right.is_array()) return {has_text ? Kind::String : Kind::Double};
  if (has_text) return {Kind::StringArray};
  return {first == Kind::Long && second == Kind::Long ? Kind::LongArray : Kind::DoubleArray};
}

/// Whether a virtual column is made from a multi-value one.
bool has_multi_value_source(const VirtualColumn& column, const QueryPlan& plan, const SchemaUnion& stored) {
  std::set<std::string> seen;
  for (std::vector<std::string> pending = column.required_fields(); !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(name).second) continue;
    if (const VirtualColumn* other = plan.find_virtual(name)) {
      std::ranges::copy(other->required_fields(), std::back_inserter(pending));
    } else if (const OutputField* field = stored.find(name); field != nullptr && field->is_multi_value) {
      return true;
    }
  }
  return false;
}

OutputField scan_field(const std::string& name, const QueryPlan& plan, const SchemaUnion& stored) {
  const VirtualColumn* computed = plan.find_virtual(name);
  if (computed == nullptr) return stored.find(name) != nullptr ? *stored.find(name) : OutputField{name};
  const auto type = plan.type_of(name, [&](const std::string& column) {
    const OutputField* field = stored.find(column);
    return field != nullptr ? std::optional(field->type) : std::nullopt;
  });
  return {name, type.value_or(ColumnType{Kind::Json}), false,
          type == ColumnType{} && has_multi_value_source(*computed, plan, stored)};
}

std::vector<OutputField> scan_fields(const QueryPlan& plan, std::vector<std::string> names, const SchemaUnion& stored) {
  if (names.empty()) {
    for (const OutputField& field : stored.fields()) names.push_back(field.name);
    for (const VirtualColumn& column : plan.virtual_columns) {
      if (stored.find(column.name) == nullptr) names.push_back(column.name);
    }
  }
  std::vector<OutputField> fields;
  for (const std::string& name : names) fields.push_back(scan_field(name, plan, stored));
  return fields;
}

std::vector<OutputField> aggregation_fields(const Aggregation& query) {
  std::vector<OutputField> fields = SchemaUnion().fields();
  for (const QueryDimension& dimension : query.dimensions) fields.push_back({dimension.name, dimension.type});
  for (const AggregatorPtr& total : query.aggregators) fields.push_back({total->name(), finalized_type(*total)});
  for (const PostAggregator& computed : query.post_aggregators) {
    fields.push_back({computed.name, computed.type.value_or(ColumnType{Kind::Json})});
  }
  return fields;
}

std::vector<OutputField> choose(const std::vector<OutputField>& fields, const std::vector<std::string>& names) {
  if (names.empty()) return fields;
  std::vector<OutputField> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(fields, name, &OutputField::name);
    if (found == fields.end()) refuse("the query's result has no column {}", quoted_excerpt(name));
    chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace

void SchemaUnion::add(const std::string& name, const ColumnType& type, bool is_multi_value) {
  const ColumnType shown = is_timed_pair(type) ? ColumnType{Kind::Json} : type;
  const auto [position, is_new] = positions_.emplace(name, fields_.size());
  if (is_new) fields_.push_back({name, shown});
  OutputField& field = fields_[position->second];
  field.type = wider(field.type, shown);
  field.is_multi_value = field.type.kind == Kind::String && (field.is_multi_value || is_multi_value);
}

void SchemaUnion::add(const SegmentReader& segment) {
  for (const ColumnInfo& column : segment.columns()) add(column.name, column.type, column.multi_value);
}

const OutputField* SchemaUnion::find(const std::string& name) const {
  const auto position = positions_.find(name);
  return position == positions_.end() ? nullptr : &fields_[position->second];
}

std::vector<OutputField> result_fields(const QueryPlan& plan, const SchemaUnion& stored,
                                       const std::vector<std::string>& chosen) {
  return std::visit(
      [&]<class Body>(const Body& body) -> std::vector<OutputField> {
        if constexpr (std::is_same_v<Body, ScanQuery>)
          return scan_fields(plan, chosen.empty() ? body.columns : chosen, stored);
        if constexpr (std::is_base_of_v<Aggregation, Body>) return choose(aggregation_fields(body), chosen);
        return {};
      },
      plan.body);
}

}  // namespace ovate
