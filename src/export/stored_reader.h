#pragma once

#include "export/record_reader.h"

namespace ovate {

/// Reads splits from deep storage, delivering their rows in order.
void read_from_deep_storage(std::span<const Split* const> splits, const ReaderOptions& options, Job& job,
                            const PrepareBatch& prepare);

}  // namespace ovate
