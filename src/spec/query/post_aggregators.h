#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json_reader.h"
#include "query/post_aggregator.h"

namespace ovate {

/// The columns of a query's result, each with its type where that is known.
using ResultTypes = std::map<std::string, std::optional<ColumnType>, std::less<>>;

/// It may refer to the `known` columns. Throws BadRequest.
PostAggregator parse_post_aggregator(const JsonReader& json, const ResultTypes& known);

/// A string that names one of the `known` columns. Throws BadRequest.
std::string parse_result_name(const JsonReader& json, const ResultTypes& known);

}  // namespace ovate
