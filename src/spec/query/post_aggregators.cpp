#include "spec/query/post_aggregators.h"

#include <cmath>

#include "aggregate/sketch_operations.h"
#include "base/error.h"
#include "base/strings.h"
#include "spec/aggregator_spec.h"
#include "spec/transform_spec.h"
#include "spec/with_path.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Sketches = std::span<const std::string_view>;

PostAggregator typed(Kind kind, TotalsFunction compute) { return {"", ColumnType{kind}, std::move(compute)}; }

Value array_of(const std::vector<double>& numbers) { return Value::Array(numbers.begin(), numbers.end()); }

std::vector<double> doubles_of(const JsonReader& json) {
  if (!json) json.expected("an array of numbers");
  std::vector<double> numbers;
  for (const JsonReader& item : json.items()) numbers.push_back(item.as_double());
  return numbers;
}

class Parser {
 public:
  explicit Parser(const ResultTypes& known) : known_(known) {}

  PostAggregator parse(const JsonReader& json) const {
    const std::string type = json["type"].as_string();
    if (type == "fieldAccess" || type == "finalizingFieldAccess" || type == "hyperUniqueCardinality") {
      const std::string name = parse_result_name(json["fieldName"], known_);
      return {"", known_.at(name), [name](const Totals& totals) { return totals.finalized[name]; }};
    }
    if (type == "constant") return constant(json["value"]);
    if (type == "arithmetic") return parse_arithmetic(json);
    if (type == "expression") return expression(json);
    if (type == "doubleGreatest" || type == "doubleLeast" || type == "longGreatest" || type == "longLeast") {
      const bool as_long = type.starts_with("long");
      return typed(as_long ? Kind::Long : Kind::Double,
                   extreme(operands(json["fields"], 1), type.ends_with("Greatest"), as_long));
    }
    if (type.starts_with("HLLSketch")) return hll(json, type.substr(9));
    if (type.starts_with("thetaSketch")) return theta(json, type.substr(11));
    if (type.starts_with("quantilesDoublesSketchTo")) return quantiles(json, type.substr(24));
    unknown(json);
  }

 private:
  [[noreturn]] static void unknown(const JsonReader& json) {
    json["type"].expected("a post-aggregator that ovate has");
  }

  static PostAggregator constant(const JsonReader& json) {
    const Value value = json.value().is_long() ? json.value() : Value(json.as_double());
    return typed(value.is_long() ? Kind::Long : Kind::Double,
                 [value](const Totals& totals) { return share(column_of(std::vector(totals.stored.rows, value))); });
  }

  std::vector<TotalsFunction> operands(const JsonReader& json, std::size_t least) const {
    std::vector<TotalsFunction> functions;
    for (const JsonReader& item : json.items()) functions.push_back(parse(item).compute);
    if (functions.size() < least) json.expected(text("at least {} fields", least));
    return functions;
  }

  PostAggregator parse_arithmetic(const JsonReader& json) const {
    const auto combine = json["fn"].one_of<double (*)(double, double)>({
        {"+", [](double left, double right) { return left + right; }},
        {"-", [](double left, double right) { return left - right; }},
        {"*", [](double left, double right) { return left * right; }},
        {"/", [](double left, double right) { return right == 0 ? 0 : left / right; }},
        {"quotient", [](double left, double right) { return left / right; }},
        {"pow", [](double left, double right) { return std::pow(left, right); }},
    });
    return typed(Kind::Double, arithmetic(operands(json["fields"], 2), combine));
  }

  PostAggregator expression(const JsonReader& json) const {
    const ExpressionPtr parsed = parse_expression(json["expression"]);
    for (const std::string& field : parsed->required_fields()) {
      if (!known_.contains(field))
        json["expression"].reject(text("the result has no column {}", quoted_excerpt(field)));
    }
    const auto type =
        json["outputType"] ? std::optional(with_path(json["outputType"], ColumnType::parse)) : std::nullopt;
    return {"", type ? type : parsed->output_type([&](const std::string& name) { return known_.at(name); }),
            [parsed, type](const Totals& totals) {
              const ColumnPtr result = parsed->evaluate(totals.finalized);
              return type ? cast_column(result, *type) : result;
            }};
  }

  TotalsFunction sketch(const JsonReader& json) const {
    if (json["type"].as_string() != "fieldAccess") return parse(json).compute;
    return [name = parse_result_name(json["fieldName"], known_)](const Totals& totals) { return totals.stored[name]; };
  }

  PostAggregator of_one(const JsonReader& json, Kind kind, std::function<Value(std::string_view)> function) const {
    return typed(kind, of_sketches({sketch(json["field"])},
                                   [function = std::move(function)](Sketches bytes) { return function(bytes[0]); }));
  }

  PostAggregator of_several(const JsonReader& json, const char* type, std::function<Value(Sketches)> function) const {
    std::vector<TotalsFunction> sketches;
    for (const JsonReader& item : json["fields"].items()) sketches.push_back(sketch(item));
    if (sketches.empty()) json["fields"].expected("some sketches");
    return {"", ColumnType{Kind::Complex, type}, of_sketches(std::move(sketches), std::move(function))};
  }

  static int deviations(const JsonReader& json) {
    if (json.long_or(1) < 1 || json.long_or(1) > 3) json.expected("1, 2 or 3");
    return static_cast<int>(json.long_or(1));
  }

  PostAggregator hll(const JsonReader& json, std::string_view operation) const {
    if (operation == "Estimate") {
      return of_one(json, Kind::Double, [round = json["round"].bool_or(false)](std::string_view bytes) {
        return maybe_rounded(hll_estimate(bytes).estimate, round);
      });
    }
    if (operation == "EstimateWithBounds") {
      return of_one(json, Kind::DoubleArray, [within = deviations(json["numStdDev"])](std::string_view bytes) {
        const DistinctCount count = hll_estimate(bytes, within);
        return Value::array({count.estimate, count.lower_bound, count.upper_bound});
      });
    }
    if (operation == "ToString") return of_one(json, Kind::String, hll_summary);
    if (operation != "Union") unknown(json);
    const auto lg_k = read_lg_k(json);
    return of_several(json, "HLLSketch", [lg_k, target = json["tgtHllType"].string_or("HLL_4")](Sketches bytes) {
      return Value::bytes(hll_union(bytes, lg_k, target));
    });
  }

  PostAggregator theta(const JsonReader& json, std::string_view operation) const {
    if (operation == "Estimate" && json["errorBoundsStdDev"]) {
      return of_one(json, Kind::Json, [within = deviations(json["errorBoundsStdDev"])](std::string_view bytes) {
        return theta_with_bounds(bytes, within);
      });
    }
    if (operation == "Estimate") {
      return of_one(json, Kind::Double, [](std::string_view bytes) { return theta_estimate(bytes).estimate; });
    }
    if (operation == "ToString") return of_one(json, Kind::String, theta_summary);
    if (operation != "SetOp") unknown(json);
    const auto set_operation = json["func"].one_of<SetOperation>(
        {{"UNION", SetOperation::Union}, {"INTERSECT", SetOperation::Intersect}, {"NOT", SetOperation::Not}});
    const auto size = read_theta_size(json);
    return of_several(json, "thetaSketch",
                      [=](Sketches bytes) { return Value::bytes(theta_combine(set_operation, bytes, size)); });
  }

  PostAggregator histogram(const JsonReader& json) const {
    constexpr std::int64_t kMaxBins = 100'000;
    if (json["splitPoints"]) {
      return of_one(json, Kind::DoubleArray, [points = doubles_of(json["splitPoints"])](std::string_view bytes) {
        return array_of(quantiles_histogram(bytes, points));
      });
    }
    const std::int64_t bins = json["numBins"].long_or(10);
    if (bins < 2 || bins > kMaxBins) json["numBins"].expected(text("a number from 2 to {}", kMaxBins));
    return of_one(json, Kind::DoubleArray, [bins](std::string_view bytes) {
      return array_of(quantiles_histogram(bytes, static_cast<int>(bins)));
    });
  }

  PostAggregator quantiles(const JsonReader& json, std::string_view operation) const {
    if (operation == "Quantile") {
      return of_one(json, Kind::Double, [fraction = json["fraction"].as_double()](std::string_view bytes) {
        return quantiles_at(bytes, {&fraction, 1})[0];
      });
    }
    if (operation == "Quantiles") {
      return of_one(json, Kind::DoubleArray, [fractions = doubles_of(json["fractions"])](std::string_view bytes) {
        return array_of(quantiles_at(bytes, fractions));
      });
    }
    if (operation == "Rank") {
      return of_one(json, Kind::Double, [value = json["value"].as_double()](std::string_view bytes) {
        return quantiles_rank(bytes, value);
      });
    }
    if (operation == "CDF") {
      return of_one(json, Kind::DoubleArray, [points = doubles_of(json["splitPoints"])](std::string_view bytes) {
        return array_of(quantiles_cdf(bytes, points));
      });
    }
    if (operation == "Histogram") return histogram(json);
    if (operation != "String") unknown(json);
    return of_one(json, Kind::String, quantiles_summary);
  }

  const ResultTypes& known_;
};

}  // namespace

PostAggregator parse_post_aggregator(const JsonReader& json, const ResultTypes& known) {
  PostAggregator parsed = Parser(known).parse(json);
  parsed.name = json["name"].as_string();
  return parsed;
}

std::string parse_result_name(const JsonReader& json, const ResultTypes& known) {
  std::string name = json.as_string();
  if (!known.contains(name)) json.expected("the name of a dimension, an aggregator or an earlier post-aggregator");
  return name;
}

}  // namespace ovate
