#pragma once

#include "column/column.h"
#include "column/column_type.h"

namespace ovate {

/// Whether a column of this type holds a time and a value, as first and last aggregators store them.
bool is_timed_pair(const ColumnType& type);
/// The type of such a pair's value.
ColumnType paired_type(const ColumnType& type);
/// Stored pairs as a scan gives them: {"lhs": TIME, "rhs": VALUE}.
ColumnPtr describe_pairs(const Column& pairs, const ColumnType& type);

}  // namespace ovate
