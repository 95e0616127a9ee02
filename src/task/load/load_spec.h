#pragma once

#include <optional>
#include <string>
#include <vector>

#include "task/load.h"
#include "task/load/time_choice.h"

namespace ovate {

/// The parts of a load's task that depend on its input.
struct LoadParts {
  /// These two are null for a table that the caller brings.
  Value source;
  Value format;
  std::optional<TimeChoice> time;
  Value dimensions_spec;
  Value::Array transforms;
  std::string segment_granularity = "day";
  /// If set, a replacement fails rather than hide stored rows outside it.
  std::optional<Interval> interval;
};

Value load_spec(const LoadParts& parts, const LoadOptions& options);

/// The inputSource for files, folders and URIs, where a URI that ends with a slash is a prefix.
Value source_of_paths(const std::vector<std::string>& paths);

}  // namespace ovate
