#pragma once

#include <string>
#include <vector>

#include "expression/expression.h"
#include "expression/extraction.h"
#include "expression/predicate.h"

namespace ovate {

/// An And of nothing is true, and an Or of nothing false. A Not has one child.
FilterPtr make_logical_filter(Filter::Shape shape, std::vector<FilterPtr> children);
/// True where `inner` has that verdict, and otherwise false.
FilterPtr make_verdict_filter(FilterPtr inner, Truth verdict);
FilterPtr make_column_filter(ExtractedColumn column, Predicate test);
FilterPtr make_expression_filter(ExpressionPtr expression);
/// True where each two of the columns have a value in common, as text. Here null equals null.
FilterPtr make_comparison_filter(std::vector<ExtractedColumn> columns);

}  // namespace ovate
