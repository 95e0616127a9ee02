#pragma once

#include <memory>
#include <span>

#include "export/output_field.h"

namespace arrow {
class RecordBatch;
class Schema;
}  // namespace arrow

namespace ovate {

std::shared_ptr<arrow::Schema> to_arrow_schema(std::span<const OutputField> fields);

/// Takes each field from the batch by name; a missing one is null. A column of another type than its field, as when
/// segments disagree, is converted, and a value that cannot be throws Error. Numbers are shared, not copied, and the
/// result keeps them alive; strings are copied.
std::shared_ptr<arrow::RecordBatch> to_record_batch(const Batch& batch, std::span<const OutputField> fields);

}  // namespace ovate
