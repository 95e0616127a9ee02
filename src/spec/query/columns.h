#pragma once

#include <vector>

#include "base/json_reader.h"
#include "query/query_plan.h"

namespace ovate {

/// Each throws BadRequest.
QueryDimension parse_query_dimension(const JsonReader& json);
std::vector<VirtualColumn> parse_virtual_columns(const JsonReader& json);

}  // namespace ovate
