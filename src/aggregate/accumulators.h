#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "aggregate/aggregator.h"
#include "expression/expression.h"
#include "expression/extraction.h"
#include "expression/filter.h"

namespace ovate {

using AccumulatorPtr = std::unique_ptr<Accumulator>;

/// Everything that tells one aggregator from another.
struct AggregatorDefinition {
  std::string name;
  std::vector<std::string> fields;
  ColumnType stored_type;
  std::function<AccumulatorPtr()> make_accumulator;
  /// Takes a stored value, which may be null. Absent where the stored value is the answer.
  std::function<Value(const Value&)> finalize;
  /// Whether the answers are floats, which a Value cannot say.
  bool finalizes_to_float = false;
  Value json;
  Value combining_json;
};

AggregatorPtr make_aggregator(AggregatorDefinition definition);

/// Gives `inner` the rows for which the filter is true. `fields` are those that `inner` reads.
AccumulatorPtr make_filtered_accumulator(AccumulatorPtr inner, std::vector<std::string> fields, FilterPtr filter);

AccumulatorPtr make_count_accumulator();

enum class Fold : std::uint8_t { Sum, Min, Max };

/// What a sum, min or max reads: a field, or else an expression.
struct NumberSource {
  /// The aggregator's, for messages.
  std::string name;
  std::string field;
  ExpressionPtr expression;
};

AccumulatorPtr make_fold_accumulator(Fold fold, ColumnType::Kind type, NumberSource source);
AccumulatorPtr make_mean_accumulator(std::string field);
Value finalize_mean(const Value& stored);

/// Which of a group's values is kept. A stored first or last is a pair: a little-endian time of 8 bytes, a byte that is
/// 1 for null, and the value's bytes.
struct Pick {
  enum class Which : std::uint8_t { First, Last, Any };

  Which which = Which::First;
  ColumnType::Kind type = ColumnType::Kind::String;
  std::string field;
  std::string time_field{kTimeColumn};
  std::size_t max_string_bytes = 1024;
  /// For Any: a row of several strings gives them all, as [a, b], and not just the first.
  bool joins_multiple_values = true;
};

AccumulatorPtr make_pick_accumulator(Pick pick);

/// What a sketch is made of.
struct SketchSource {
  std::string field;
  /// The field holds sketches, as bytes or in Base64, and not values to add. Bytes are always taken for sketches.
  bool holds_sketches = false;
};

AccumulatorPtr make_hyper_unique_accumulator(SketchSource source);
AccumulatorPtr make_cardinality_accumulator(std::vector<ExtractedColumn> dimensions, bool by_row);

struct HllOptions {
  int lg_k = 12;
  std::string target_type = "HLL_4";
  /// Strings are hashed as UTF-8, and not as Java's UTF-16.
  bool hashes_utf8 = false;
};

AccumulatorPtr make_hll_accumulator(SketchSource source, const HllOptions& options);
AccumulatorPtr make_theta_accumulator(SketchSource source, int size);
AccumulatorPtr make_quantiles_accumulator(SketchSource source, int k);
/// How many values went into a quantiles sketch.
std::int64_t quantiles_count(std::string_view sketch);

}  // namespace ovate
