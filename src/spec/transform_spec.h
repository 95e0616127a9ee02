#pragma once

#include "base/json_reader.h"
#include "expression/expression.h"
#include "expression/transform.h"

namespace ovate {

/// A transformSpec, which may be absent. Throws BadRequest.
TransformSpec parse_transform_spec(const JsonReader& json);

/// A string that holds an expression. Throws BadRequest with its JSON path.
ExpressionPtr parse_expression(const JsonReader& json);

}  // namespace ovate
