#pragma once

#include <vector>

#include "aggregate/aggregator.h"
#include "base/json_reader.h"

namespace ovate {

/// An entry of a metricsSpec or of a query's aggregations. Throws BadRequest.
AggregatorPtr parse_aggregator(const JsonReader& json);
/// An array of them; none if it is absent.
std::vector<AggregatorPtr> parse_aggregators(const JsonReader& json);

}  // namespace ovate
