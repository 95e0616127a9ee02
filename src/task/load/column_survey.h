#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "base/job.h"
#include "input/input.h"
#include "task/load/number_spelling.h"
#include "task/load/time_formats.h"

namespace ovate {

/// What all the values of one column have in common.
struct ColumnSurvey {
  std::string name;
  /// A bit for each Value::Kind that occurs, but for null.
  std::uint16_t kinds = 0;
  /// Of delimited text; of JSON, only kLongWhole.
  Spellings spellings = 0;
  TimeFormatSurvey times;
  /// Some value, for messages.
  std::string example;
  /// The first value that is no number, if it stands among numbers.
  std::string odd_one_out;
  /// Morsel, batch and place in the batch.
  std::tuple<std::uint64_t, std::size_t, std::size_t> first_seen;

  static constexpr std::uint16_t bit(Value::Kind kind) { return 1 << static_cast<int>(kind); }
};

struct InputSurvey {
  /// In order of first appearance.
  std::vector<ColumnSurvey> columns;
  std::uint64_t rows = 0;
  /// The place and reason of an unparseable row, if there was any.
  std::string bad_row;
};

/// Reads all of the input, on every thread. `time_formats_for` says what to try on the column with a name.
InputSurvey survey_input(Input& input, const std::function<TimeFormatSurvey(const std::string&)>& time_formats_for,
                         Job& job);

}  // namespace ovate
