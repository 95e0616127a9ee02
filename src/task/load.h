#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/job.h"
#include "base/value.h"

namespace ovate {

struct DeclaredColumn;

struct LoadOptions {
  std::string datasource;
  /// Absent, it is found, unless there is a real choice.
  std::optional<std::string> time_column;
  /// A timestampSpec's format. Absent, it is found likewise.
  std::optional<std::string> time_format;
  /// Gives every row the time 1970-01-01.
  bool no_time_column = false;
  /// One of Druid's names, or a period such as PT6H.
  std::optional<std::string> segment_granularity;
  /// Replaces the time chunks that the rows fall in. The default appends.
  bool replace = false;
};

struct LoadPlan {
  /// An index_parallel task.
  Value spec;
  /// What was found and chosen, for a person to read.
  struct Choice {
    std::string subject;
    std::string outcome;
  };
  std::vector<Choice> choices;
};

/// Works out the task that loads files, folders or URIs of one format. Text is read whole for this, since one late 007
/// makes a column text, and one late 13/02 settles the order of day and month. Throws BadRequest where the options
/// must say more.
LoadPlan plan_load(const std::vector<std::string>& paths, const LoadOptions& options, Job& job);

/// The task for a table that the caller gives as TaskOptions::input, with schema discovery. Unless the options name
/// one, the time column is the table's only timestamp or date; none or several are a BadRequest.
Value table_load_spec(const std::vector<DeclaredColumn>& columns, const LoadOptions& options);

}  // namespace ovate
