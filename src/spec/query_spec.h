#pragma once

#include "base/value.h"
#include "query/query.h"

namespace ovate {

/// Reads a native query. Throws BadRequest with the JSON path of what is wrong.
Query parse_query(const Value& document);

}  // namespace ovate
