#pragma once

#include "base/json_reader.h"
#include "expression/filter.h"
#include "expression/string_order.h"

namespace ovate {

/// Any of Druid's filters; nullptr if the value is absent. Throws BadRequest.
FilterPtr parse_filter(const JsonReader& json);

/// A name such as "numeric", or an object with that type.
StringOrder parse_string_order(const JsonReader& json, StringOrder fallback = StringOrder::Lexicographic);

}  // namespace ovate
