#pragma once

#include <optional>
#include <string>
#include <vector>

#include "task/load.h"
#include "task/load/column_survey.h"

namespace ovate {

struct TimeChoice {
  std::string column;
  std::string format;
  /// From the first time to just past the last. Empty if the format fits too few values to tell.
  Interval span;
};

/// Which of `columns` a name from the user means: the same, or the only one that differs just by letter case and
/// surrounding spaces. Throws BadRequest.
std::string resolve_time_column(const std::string& wanted, const std::vector<std::string>& columns);

/// The one column that holds times in the most rows, or the one that the options name, and the one format that fits
/// best. Throws BadRequest, naming the option that would settle it, where there are several or none.
TimeChoice choose_time(const InputSurvey& survey, const LoadOptions& options);

}  // namespace ovate
