#pragma once

#include <memory>

#include "base/job.h"
#include "column/column.h"
#include "input/input_spec.h"

namespace ovate {

/// The column of a delimited or regex field that has one entry for each row, under the format's listDelimiter and
/// tryParseNumbers. Where `may_hold_lists` is false, no entry is searched for the delimiter.
ColumnPtr column_of_cells(std::shared_ptr<StringTable> cells, bool may_hold_lists, const InputFormat& format, Job& job);

}  // namespace ovate
