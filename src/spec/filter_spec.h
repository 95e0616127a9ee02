#pragma once

#include "base/json_reader.h"
#include "expression/filter.h"
#include "expression/string_order.h"

namespace ovate {

/// Any of Druid's filters; nullptr if the value is absent. Throws BadRequest.
FilterPtr parse_filter(const JsonReader& json);

/// The same for input rows, where a list is not an array but several values, of which one must pass.
FilterPtr parse_input_filter(const JsonReader& json);

/// A name such as "numeric", or an object with that type.
StringOrder parse_string_order(const JsonReader& json, StringOrder fallback = StringOrder::Lexicographic);

}  // namespace ovate
