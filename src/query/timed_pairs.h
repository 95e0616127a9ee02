#pragma once

#include "column/column.h"
#include "column/timed_pair.h"

namespace ovate {

/// Stored pairs as a scan gives them: {"lhs": TIME, "rhs": VALUE}.
ColumnPtr describe_pairs(const Column& pairs, const ColumnType& type);

}  // namespace ovate
