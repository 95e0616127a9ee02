#pragma once

#include <vector>

#include "export/record_reader.h"

struct ArrowArrayStream;
struct ArrowSchema;

namespace ovate {

/// Arrow's C data interface. These are loaded on demand, from typed_formats.
extern "C" {
/// The caller releases `out`.
void export_schema(std::span<const OutputField> fields, ArrowSchema* out);

/// Fills `out` with a stream of the splits' rows: a plan's `fields` and `splits`, or one split and its own `fields`.
/// It owns all that it needs. Reading starts at the first get_next, and runs a few batches ahead on threads of its own,
/// which release() stops. A failure comes as EIO with a message.
void export_arrow_stream(std::vector<OutputField> fields, std::vector<Split> splits, ReaderOptions options,
                         ArrowArrayStream* out);
}

}  // namespace ovate
