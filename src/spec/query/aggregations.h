#pragma once

#include "base/json_reader.h"
#include "query/query_plan.h"

namespace ovate {

/// Each takes the whole query, and throws BadRequest.
TimeseriesQuery parse_timeseries(const JsonReader& query);
TopNQuery parse_top_n(const JsonReader& query);
GroupByQuery parse_group_by(const JsonReader& query);
SearchQuery parse_search(const JsonReader& query);

/// A whole number of at least `least`.
std::size_t parse_count(const JsonReader& json, std::size_t fallback, std::int64_t least = 0);

}  // namespace ovate
