#include "spec/aggregator_spec.h"

#include <bit>
#include <cmath>

#include "aggregate/accumulators.h"
#include "aggregate/sketch_operations.h"
#include "base/error.h"
#include "base/strings.h"
#include "column/timed_pair.h"
#include "expression/field_names.h"
#include "spec/extraction_spec.h"
#include "spec/filter_spec.h"
#include "spec/transform_spec.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Members = std::initializer_list<std::pair<std::string_view, Value>>;

/// An aggregator of one field, which one of the same type and `options` combines again.
AggregatorDefinition over_field(const JsonReader& json, ColumnType stored_type, Members options = {}) {
  AggregatorDefinition definition{.name = json["name"].as_string(), .stored_type = std::move(stored_type)};
  definition.json = Value::object({{"type", json["type"].as_string()}, {"name", definition.name}});
  if (!json["expression"]) {
    definition.fields = {json["fieldName"].as_string()};
    definition.json.set("fieldName", definition.fields[0]);
  }
  for (const auto& [key, value] : options) definition.json.set(key, value);
  definition.combining_json = definition.json;
  definition.combining_json.set("fieldName", definition.name);
  return definition;
}

int int_between(const JsonReader& json, int fallback, int least, int greatest) {
  const std::int64_t number = json.long_or(fallback);
  if (number < least || number > greatest) json.expected(text("a number from {} to {}", least, greatest));
  return static_cast<int>(number);
}

int power_of_two(const JsonReader& json, int fallback, int least, int greatest) {
  const int number = int_between(json, fallback, least, greatest);
  if (!std::has_single_bit(static_cast<unsigned>(number))) json.expected("a power of two");
  return number;
}

std::string_view sketch_bytes(const Value& stored) {
  return stored.is_null() ? std::string_view() : std::string_view(stored.as_string());
}

AggregatorDefinition define_count(const JsonReader& json) {
  const std::string name = json["name"].as_string();
  json.accept({"fieldName"});
  return {.name = name,
          .stored_type = {Kind::Long},
          .make_accumulator = make_count_accumulator,
          .json = Value::object({{"type", "count"}, {"name", name}}),
          .combining_json = Value::object({{"type", "longSum"}, {"name", name}, {"fieldName", name}})};
}

AggregatorDefinition define_fold(const JsonReader& json, Fold fold, Kind type) {
  if (bool(json["fieldName"]) == bool(json["expression"])) json.reject("expected either a fieldName or an expression");
  AggregatorDefinition definition = over_field(json, {type});
  NumberSource source{definition.name, json["fieldName"].string_or("")};
  if (json["expression"]) {
    source.expression = parse_expression(json["expression"]);
    definition.fields = source.expression->required_fields();
    definition.json.set("expression", source.expression->source());
  }
  definition.make_accumulator = [=] { return make_fold_accumulator(fold, type, source); };
  return definition;
}

AggregatorDefinition define_mean(const JsonReader& json) {
  AggregatorDefinition definition = over_field(json, {Kind::Complex, "doubleMean"});
  definition.make_accumulator = [field = json["fieldName"].as_string()] { return make_mean_accumulator(field); };
  definition.finalize = finalize_mean;
  return definition;
}

AggregatorDefinition define_pick(const JsonReader& json, Pick::Which which, Kind type) {
  Pick pick{which, type, json["fieldName"].as_string()};
  AggregatorDefinition definition = over_field(json, {type});
  const auto state = [&](std::string_view key, const Value& value) {
    definition.json.set(key, value);
    definition.combining_json.set(key, value);
  };
  if (which == Pick::Which::Any) {
    pick.joins_multiple_values = json["aggregateMultipleValues"].bool_or(true);
  } else {
    pick.time_field = json["timeColumn"].string_or(kTimeColumn);
    state("timeColumn", pick.time_field);
    add_fields(definition.fields, {&pick.time_field, 1});
    constexpr std::string_view kNames[] = {"Long", "Float", "Double", "String"};
    definition.stored_type = {Kind::Complex, text("{}{}", kTimedPairPrefix, kNames[static_cast<int>(type)])};
    definition.finalize = [type](const Value& stored) {
      return stored.is_null() ? Value() : TimedPair::of(stored).value_as(type);
    };
    definition.finalizes_to_float = type == Kind::Float;
  }
  if (type == Kind::String) {
    pick.max_string_bytes = int_between(json["maxStringBytes"], 1024, 0, 1 << 30);
    state("maxStringBytes", pick.max_string_bytes);
  }
  definition.make_accumulator = [pick] { return make_pick_accumulator(pick); };
  return definition;
}

void finalize_as_hyper_unique(AggregatorDefinition& definition, bool round) {
  definition.stored_type = {Kind::Complex, "hyperUnique"};
  definition.finalize = [round](const Value& stored) {
    return maybe_rounded(hyper_unique_estimate(sketch_bytes(stored)), round);
  };
  definition.combining_json = Value::object({{"type", "hyperUnique"},
                                             {"name", definition.name},
                                             {"fieldName", definition.name},
                                             {"isInputHyperUnique", false},
                                             {"round", round}});
}

AggregatorDefinition define_hyper_unique(const JsonReader& json) {
  const SketchSource source{json["fieldName"].as_string(), json["isInputHyperUnique"].bool_or(false)};
  const bool round = json["round"].bool_or(false);
  AggregatorDefinition definition =
      over_field(json, {}, {{"isInputHyperUnique", source.holds_sketches}, {"round", round}});
  definition.make_accumulator = [source] { return make_hyper_unique_accumulator(source); };
  finalize_as_hyper_unique(definition, round);
  return definition;
}

AggregatorDefinition define_cardinality(const JsonReader& json) {
  AggregatorDefinition definition{.name = json["name"].as_string(), .json = json.value()};
  std::vector<ExtractedColumn> dimensions;
  for (const JsonReader& item : json[json["fieldNames"] ? "fieldNames" : "fields"].items()) {
    add_fields(definition.fields, {&dimensions.emplace_back(parse_extracted_column(item)).name, 1});
  }
  definition.make_accumulator = [dimensions, by_row = json["byRow"].bool_or(false)] {
    return make_cardinality_accumulator(dimensions, by_row);
  };
  finalize_as_hyper_unique(definition, json["round"].bool_or(false));
  return definition;
}

AggregatorDefinition define_hll(const JsonReader& json, bool merges) {
  const SketchSource source{json["fieldName"].as_string(), merges};
  HllOptions options{read_lg_k(json)};
  if (const JsonReader type = json["tgtHllType"]) {
    options.target_type = type.one_of<const char*>({{"HLL_4", "HLL_4"}, {"HLL_6", "HLL_6"}, {"HLL_8", "HLL_8"}});
  }
  const JsonReader encoding = json["stringEncoding"];
  options.hashes_utf8 = encoding && encoding.one_of<bool>({{"utf16le", false}, {"utf8", true}});
  const bool round = json["round"].bool_or(false);
  AggregatorDefinition definition =
      over_field(json, {Kind::Complex, "HLLSketch"}, {{"lgK", options.lg_k}, {"tgtHllType", options.target_type}});
  for (Value* stated : {&definition.json, &definition.combining_json}) {
    if (options.hashes_utf8) stated->set("stringEncoding", "utf8");
    if (round) stated->set("round", true);
  }
  definition.combining_json.set("type", "HLLSketchMerge");
  definition.make_accumulator = [=] { return make_hll_accumulator(source, options); };
  definition.finalize = [round](const Value& stored) {
    return maybe_rounded(hll_estimate(sketch_bytes(stored)).estimate, round);
  };
  return definition;
}

AggregatorDefinition define_theta(const JsonReader& json) {
  const SketchSource source{json["fieldName"].as_string(), json["isInputThetaSketch"].bool_or(false)};
  const int size = read_theta_size(json);
  const int deviations = int_between(json["errorBoundsStdDev"], 0, 0, 3);
  AggregatorDefinition definition = over_field(json, {Kind::Complex, "thetaSketch"}, {{"size", size}});
  if (source.holds_sketches) definition.json.set("isInputThetaSketch", true);
  definition.make_accumulator = [=] { return make_theta_accumulator(source, size); };
  definition.finalize = [deviations](const Value& stored) -> Value {
    const std::string_view bytes = sketch_bytes(stored);
    return deviations == 0 ? Value(theta_estimate(bytes).estimate) : theta_with_bounds(bytes, deviations);
  };
  return definition;
}

AggregatorDefinition define_quantiles(const JsonReader& json, bool merges) {
  const SketchSource source{json[merges ? "name" : "fieldName"].as_string(), merges};
  const int k = power_of_two(json["k"], 128, 2, 32768);
  const std::string name = json["name"].as_string();
  const auto stated = [&](std::string_view type, const std::string& field) {
    return Value::object({{"type", type},
                          {"name", name},
                          {"fieldName", field},
                          {"k", k},
                          {"maxStreamLength", json["maxStreamLength"].long_or(1'000'000'000)}});
  };
  json.accept({"fieldName"});
  return {.name = name,
          .fields = {source.field},
          .stored_type = {Kind::Complex, "quantilesDoublesSketch"},
          .make_accumulator = [=] { return make_quantiles_accumulator(source, k); },
          .finalize = [](const Value& stored) { return quantiles_count(sketch_bytes(stored)); },
          .json = stated(json["type"].as_string(), source.field),
          .combining_json = stated("quantilesDoublesSketchMerge", name)};
}

/// The types that are named for what they take and what they do, such as longSum and stringLast.
std::optional<AggregatorDefinition> define_by_parts(const JsonReader& json, std::string_view type) {
  constexpr std::pair<std::string_view, Kind> kPrefixes[] = {
      {"long", Kind::Long}, {"float", Kind::Float}, {"double", Kind::Double}, {"string", Kind::String}};
  for (const auto& [prefix, kind] : kPrefixes) {
    if (!type.starts_with(prefix)) continue;
    const std::string_view action = type.substr(prefix.size());
    if (action == "First" || action == "FirstFold") return define_pick(json, Pick::Which::First, kind);
    if (action == "Last" || action == "LastFold") return define_pick(json, Pick::Which::Last, kind);
    if (action == "Any") return define_pick(json, Pick::Which::Any, kind);
    if (kind == Kind::String) break;
    if (action == "Sum") return define_fold(json, Fold::Sum, kind);
    if (action == "Min") return define_fold(json, Fold::Min, kind);
    if (action == "Max") return define_fold(json, Fold::Max, kind);
  }
  return std::nullopt;
}

AggregatorDefinition define_sketch(const JsonReader& json, std::string_view type) {
  if (type == "HLLSketchBuild" || type == "HLLSketchMerge") return define_hll(json, type.ends_with("Merge"));
  if (type == "thetaSketch") return define_theta(json);
  if (type == "quantilesDoublesSketch") return define_quantiles(json, false);
  if (type == "quantilesDoublesSketchMerge") return define_quantiles(json, true);
  json["type"].reject(text("the aggregator type {} is not supported", quoted_excerpt(type)));
}

AggregatorDefinition define(const JsonReader& json);

AggregatorDefinition define_filtered(const JsonReader& json) {
  if (!json["filter"]) json["filter"].expected("a filter");
  const FilterPtr filter = parse_filter(json["filter"]);
  AggregatorDefinition definition = define(json["aggregator"]);
  definition.make_accumulator = [make_inner = definition.make_accumulator, fields = definition.fields, filter] {
    return make_filtered_accumulator(make_inner(), fields, filter);
  };
  add_fields(definition.fields, filter->required_fields());
  if (std::string name = json["name"].string_or(""); !name.empty()) {
    definition.combining_json.set("name", name);
    definition.combining_json.set("fieldName", name);
    definition.name = std::move(name);
  }
  definition.json = Value::object({{"type", "filtered"},
                                   {"aggregator", definition.json},
                                   {"filter", json["filter"].value()},
                                   {"name", definition.name}});
  return definition;
}

AggregatorDefinition define(const JsonReader& json) {
  const std::string type = json["type"].as_string();
  if (type == "count") return define_count(json);
  if (type == "filtered") return define_filtered(json);
  if (type == "doubleMean") return define_mean(json);
  if (type == "hyperUnique") return define_hyper_unique(json);
  if (type == "cardinality") return define_cardinality(json);
  if (auto definition = define_by_parts(json, type)) return *std::move(definition);
  AggregatorDefinition sketch = define_sketch(json, type);
  if (!json["shouldFinalize"].bool_or(true)) sketch.finalize = nullptr;
  return sketch;
}

}  // namespace

AggregatorPtr parse_aggregator(const JsonReader& json) { return make_aggregator(define(json)); }

std::vector<AggregatorPtr> parse_aggregators(const JsonReader& json) {
  std::vector<AggregatorPtr> aggregators;
  for (const JsonReader& item : json.items()) aggregators.push_back(parse_aggregator(item));
  return aggregators;
}

int read_lg_k(const JsonReader& json) { return int_between(json["lgK"], 12, 4, 21); }

int read_theta_size(const JsonReader& json) { return power_of_two(json["size"], 16384, 16, 1 << 26); }

Value maybe_rounded(double estimate, bool round) { return round ? Value(std::llround(estimate)) : Value(estimate); }

Value theta_with_bounds(std::string_view sketch, int deviations) {
  const DistinctCount count = theta_estimate(sketch, deviations);
  return Value::object({{"estimate", count.estimate},
                        {"highBound", count.upper_bound},
                        {"lowBound", count.lower_bound},
                        {"numStdDev", deviations}});
}

}  // namespace ovate
