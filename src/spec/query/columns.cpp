#include "spec/query/columns.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "expression/json_path.h"
#include "spec/extraction_spec.h"
#include "spec/transform_spec.h"
#include "spec/with_path.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxVirtualColumns = 1000;
constexpr std::size_t kMaxVirtualDepth = 32;

std::optional<ColumnType> parse_type(const JsonReader& json) {
  return json ? std::optional(with_path(json, ColumnType::parse)) : std::nullopt;
}

StringTest listed_values(const JsonReader& values, bool allowed) {
  if (!values) values.expected("an array");
  auto listed = std::make_shared<std::set<std::string, std::less<>>>();
  bool has_null = false;
  for (const JsonReader& value : values.items())
    value ? void(listed->insert(value.as_string())) : void(has_null = true);
  return [=](std::string_view value) { return (is_null(value) ? has_null : listed->contains(value)) == allowed; };
}

StringTest parse_value_test(const JsonReader& json, std::string_view type) {
  if (type == "listFiltered") return listed_values(json["values"], json["isWhitelist"].bool_or(true));
  if (type == "prefixFiltered") {
    return [prefix = json["prefix"].as_string()](std::string_view value) {
      return !is_null(value) && value.starts_with(prefix);
    };
  }
  const Value whole = Value::object({{"type", "regex"}, {"pattern", text("^(?:{})$", json["pattern"].as_string())}});
  return parse_search_query(JsonReader(whole, json.path()));
}

NestedPath parse_path(const JsonReader& json) {
  if (json["path"]) {
    const std::string path = json["path"].as_string();
    return json["useJqSyntax"].bool_or(false) ? parse_nested_jq_path(path) : parse_nested_path(path);
  }
  NestedPath path;
  for (const JsonReader& part : json["pathParts"].items()) {
    part["field"] ? path.emplace_back(part["field"].as_string()) : path.emplace_back(part["index"].as_long());
  }
  return path;
}

VirtualColumn parse_virtual_column(const JsonReader& json) {
  const std::string type = json["type"].as_string();
  if (type == "expression") {
    return {json["name"].as_string(), parse_expression(json["expression"]), parse_type(json["outputType"])};
  }
  if (type == "mv-filtered") {
    const StringTest keep = listed_values(json["values"], json["isAllowList"].bool_or(true));
    const std::string column = parse_query_dimension(json["delegate"]).column;
    return {json["name"].as_string(), VirtualColumn::FilteredValues{column, keep}, ColumnType{}};
  }
  if (type != "nested-field") json["type"].expected("expression, nested-field or mv-filtered");
  const VirtualColumn::NestedField field{json["columnName"].as_string(), parse_path(json),
                                         json["processFromRaw"].bool_or(false)};
  return {json["outputName"].as_string(), field, parse_type(json["expectedType"])};
}

/// Refuses circles, whose depth has no end.
void check_depths(const std::vector<VirtualColumn>& columns, const JsonReader& json) {
  std::map<std::string, std::size_t> depths;
  for (const VirtualColumn& column : columns) {
    if (!depths.emplace(column.name, 0).second || column.name == kTimeColumn) {
      json.reject(text("the name {} is taken", quoted_excerpt(column.name)));
    }
  }
  for (bool deepened = true; std::exchange(deepened, false);) {
    for (const VirtualColumn& column : columns) {
      for (const std::string& field : column.required_fields()) {
        if (!depths.contains(field) || depths[field] < depths[column.name]) continue;
        deepened = true;
        depths[column.name] = depths[field] + 1;
        if (depths[column.name] > kMaxVirtualDepth) {
          json.reject(text("{} refers to itself, or through more than {} others", quoted_excerpt(column.name),
                           kMaxVirtualDepth));
        }
      }
    }
  }
}

}  // namespace

QueryDimension parse_query_dimension(const JsonReader& json) {
  if (!json.value().is_object()) return {json.as_string(), json.as_string()};
  const std::string type = json["type"].string_or("default");
  if (type == "listFiltered" || type == "regexFiltered" || type == "prefixFiltered") {
    QueryDimension spec = parse_query_dimension(json["delegate"]);
    spec.keep = [inner = spec.keep, outer = parse_value_test(json, type)](std::string_view value) {
      return (!inner || inner(value)) && outer(value);
    };
    return spec;
  }
  QueryDimension spec{json["dimension"].as_string()};
  spec.name = json["outputName"].string_or(spec.column);
  spec.type = parse_type(json["outputType"]).value_or(ColumnType{});
  if (type == "extraction") {
    spec.extraction = parse_extraction(json["extractionFn"] ? json["extractionFn"] : json["dimExtractionFn"]);
    if (!spec.extraction) json["extractionFn"].expected("an extraction function");
  } else if (type == "lookup") {
    spec.extraction = parse_lookup(json);
  } else if (type != "default") {
    json["type"].expected("default, extraction, lookup, listFiltered, regexFiltered or prefixFiltered");
  }
  return spec;
}

std::vector<VirtualColumn> parse_virtual_columns(const JsonReader& json) {
  std::vector<VirtualColumn> columns;
  for (const JsonReader& item : json.items()) {
    if (columns.size() == kMaxVirtualColumns) json.reject(text("there are more than {}", kMaxVirtualColumns));
    columns.push_back(parse_virtual_column(item));
  }
  check_depths(columns, json);
  return columns;
}

}  // namespace ovate
