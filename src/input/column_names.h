#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"
#include "input/input.h"

namespace ovate {

/// The same for names that differ only by letter case and surrounding spaces.
std::string loosely(std::string_view name);

/// Gives the spec's spelling to each of a file's names that is loosely the same. Throws Error if that is ambiguous,
/// with `place` before the message.
void respell(std::vector<std::string>& names, const FieldSelection& fields, std::string_view place, Job& job);

}  // namespace ovate
