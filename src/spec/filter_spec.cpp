#include "spec/filter_spec.h"

#include "base/error.h"
#include "base/strings.h"
#include "expression/coercion.h"
#include "expression/filters.h"
#include "spec/extraction_spec.h"
#include "spec/transform_spec.h"
#include "spec/with_path.h"
#include "time/interval.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Shape = Filter::Shape;

Value text_or_null(const JsonReader& json) { return json ? Value(json.as_string()) : Value(); }

Kind parse_type(const JsonReader& json) {
  return with_path(json, [](const std::string& name) { return ColumnType::parse(name).kind; });
}

Value typed_value(const JsonReader& json, Kind type) {
  const auto value = try_cast(json.value(), type);
  if (!value || (json && value->is_null())) json.expected(text("a value of type {}", ColumnType{type}.signature()));
  return *value;
}

std::vector<JsonReader> some_items(const JsonReader& json, std::size_t least) {
  std::vector<JsonReader> items = json.items();
  if (!json || items.size() < least) json.expected(least == 0 ? "an array" : text("an array of at least {}", least));
  return items;
}

void require_an_end(const JsonReader& json) {
  if (!json["lower"] && !json["upper"]) json.reject("expected a lower or an upper end");
}

Predicate parse_bound(const JsonReader& json) {
  require_an_end(json);
  const auto fallback = json["alphaNumeric"].bool_or(false) ? StringOrder::Alphanumeric : StringOrder::Lexicographic;
  return test_bound({text_or_null(json["lower"]), text_or_null(json["upper"]), json["lowerStrict"].bool_or(false),
                     json["upperStrict"].bool_or(false)},
                    parse_string_order(json["ordering"], fallback));
}

/// For the filters that name a dimension, and may have an extraction function.
std::optional<Predicate> parse_text_test(const JsonReader& json, std::string_view type) {
  if (type == "selector" || type == "extraction") return test_among_texts(Value::Array{text_or_null(json["value"])});
  if (type == "in") {
    Value::Array texts;
    for (const JsonReader& item : some_items(json["values"], 0)) texts.push_back(text_or_null(item));
    return test_among_texts(texts);
  }
  if (type == "bound") return parse_bound(json);
  if (type == "like") {
    return with_path(json["pattern"], [escape = json["escape"].string_or("")](const std::string& pattern) {
      return test_like(pattern, escape);
    });
  }
  if (type == "regex") return Predicate{.on_string = parse_search_query(json)};
  if (type == "search") return Predicate{.on_string = parse_search_query(json["query"])};
  return std::nullopt;
}

/// For the filters that name a column and a type.
std::optional<Predicate> parse_typed_test(const JsonReader& json, std::string_view type) {
  if (type == "null") return test_null();
  if (type == "arrayContainsElement") {
    const Kind item_type = parse_type(json["elementMatchValueType"]);
    return test_has_item(typed_value(json["elementMatchValue"], item_type), item_type);
  }
  if (type != "equals" && type != "inType" && type != "range") return std::nullopt;
  const Kind value_type = parse_type(json["matchValueType"]);
  if (type == "range") {
    require_an_end(json);
    return test_range({typed_value(json["lower"], value_type), typed_value(json["upper"], value_type),
                       json["lowerOpen"].bool_or(false), json["upperOpen"].bool_or(false)},
                      value_type);
  }
  Value::Array values;
  if (type == "equals") {
    if (!json["matchValue"]) json["matchValue"].expected("a value (the filter of type null matches null)");
    values.push_back(typed_value(json["matchValue"], value_type));
  } else {
    for (const JsonReader& item : some_items(json[json["sortedValues"] ? "sortedValues" : "values"], 0)) {
      if (auto value = try_cast(item.value(), value_type); value && value->is_null() == !item) values.push_back(*value);
    }
  }
  return test_among_values(values, value_type);
}

ExtractedColumn parse_dimension(const JsonReader& json) {
  return {json["dimension"].as_string(),
          parse_extraction(json[json["dimExtractionFn"] ? "dimExtractionFn" : "extractionFn"])};
}

FilterPtr parse_intervals(const JsonReader& json) {
  std::vector<Interval> intervals;
  for (const JsonReader& item : some_items(json["intervals"], 1)) intervals.push_back(with_path(item, parse_interval));
  const ExtractedColumn column = parse_dimension(json);
  std::vector<FilterPtr> bounds;
  for (const auto [start, end] : condense(std::move(intervals))) {
    const ValueRange range{.lower = number_text(start), .upper = number_text(end), .upper_open = true};
    bounds.push_back(make_column_filter(column, test_bound(range, StringOrder::Numeric)));
  }
  return make_logical_filter(Shape::Or, std::move(bounds));
}

FilterPtr parse(const JsonReader& json, bool lists_are_arrays) {
  const std::string type = json["type"].as_string();
  json.accept({"filterTuning"});
  const auto field = [&] { return parse(json["field"], lists_are_arrays); };
  if (type == "and" || type == "or") {
    std::vector<FilterPtr> children;
    for (const JsonReader& item : some_items(json["fields"], 1)) children.push_back(parse(item, lists_are_arrays));
    return make_logical_filter(type == "and" ? Shape::And : Shape::Or, std::move(children));
  }
  if (type == "not") return make_logical_filter(Shape::Not, {field()});
  if (type == "true" || type == "false") return make_logical_filter(type == "true" ? Shape::And : Shape::Or, {});
  if (type == "istrue" || type == "isfalse") return make_verdict_filter(field(), truth_of(type == "istrue"));
  if (type == "expression") return make_expression_filter(parse_expression(json["expression"]));
  if (type == "interval") return parse_intervals(json);
  if (type == "columnComparison") {
    std::vector<ExtractedColumn> columns;
    for (const JsonReader& item : some_items(json["dimensions"], 2)) columns.push_back(parse_extracted_column(item));
    return make_comparison_filter(std::move(columns));
  }
  if (type == "in" && some_items(json["values"], 0).empty()) return make_logical_filter(Shape::Or, {});
  if (auto test = parse_text_test(json, type)) return make_column_filter(parse_dimension(json), *std::move(test));
  auto test = parse_typed_test(json, type);
  if (!test) json["type"].reject(text("the filter type {} is not supported", quoted_excerpt(type)));
  if (!lists_are_arrays &&
      (!json["matchValueType"] ? type == "null" : parse_type(json["matchValueType"]) <= Kind::String)) {
    test->on_container = nullptr;
  }
  return make_column_filter({json["column"].as_string()}, *std::move(test));
}

}  // namespace

FilterPtr parse_filter(const JsonReader& json) { return json ? parse(json, true) : nullptr; }

FilterPtr parse_input_filter(const JsonReader& json) { return json ? parse(json, false) : nullptr; }

StringOrder parse_string_order(const JsonReader& json, StringOrder fallback) {
  if (!json) return fallback;
  return (json.value().is_object() ? json["type"] : json)
      .one_of<StringOrder>({{"lexicographic", StringOrder::Lexicographic},
                            {"numeric", StringOrder::Numeric},
                            {"alphanumeric", StringOrder::Alphanumeric},
                            {"strlen", StringOrder::Length},
                            {"version", StringOrder::Version}});
}

}  // namespace ovate
