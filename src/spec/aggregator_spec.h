#pragma once

#include <vector>

#include "aggregate/aggregator.h"
#include "base/json_reader.h"

namespace ovate {

/// An entry of a metricsSpec or of a query's aggregations. Throws BadRequest.
AggregatorPtr parse_aggregator(const JsonReader& json);
/// An array of them; none if it is absent.
std::vector<AggregatorPtr> parse_aggregators(const JsonReader& json);

/// What the sketches' aggregators and post-aggregators have in common.
int read_lg_k(const JsonReader& json);
int read_theta_size(const JsonReader& json);
Value maybe_rounded(double estimate, bool round);
Value theta_with_bounds(std::string_view sketch, int deviations);

}  // namespace ovate
