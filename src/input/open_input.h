#pragma once

#include <functional>
#include <memory>

#include "base/job.h"
#include "input/input.h"
#include "input/input_spec.h"

namespace ovate {

struct SourceFile;
struct SourcePolicy;

using SegmentOpener = std::function<std::unique_ptr<Input>(const DruidSource&, const FieldSelection&)>;

/// The rows of all of the spec's sources, in order. Lists the files now, and fails if a source matches none. The
/// result keeps copies of the arguments, except of `job`, which must outlive it.
std::unique_ptr<Input> open_input(const InputSpec& spec, const FieldSelection& fields, const SourcePolicy& policy,
                                  const SegmentOpener& open_segments, Job& job);

/// The same for files that are listed already.
std::unique_ptr<Input> open_files(std::vector<SourceFile> files, const InputFormat& format,
                                  const FieldSelection& fields, Job& job);

}  // namespace ovate
