#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/json_reader.h"
#include "spec/task_spec.h"
#include "spec/with_path.h"

// The readers of a task's sections. Each throws BadRequest with the JSON path of what is wrong.

namespace ovate {

Instant read_instant(const JsonReader& json);
Interval read_interval(const JsonReader& json);
std::vector<Interval> read_intervals(const JsonReader& json);
/// Druid reads -1 as absent.
std::optional<std::int64_t> read_positive(const JsonReader& json);
std::int64_t read_count(const JsonReader& json, std::int64_t fallback);
std::string read_identifier(const JsonReader& json);
/// Refuses a value that is present, and not empty or false.
void refuse_unsupported(const JsonReader& json, std::string_view advice);

/// With the listed dimensions, and the spec's own exclusions.
DimensionsSpec read_dimensions(const JsonReader& json);
std::vector<AggregatorPtr> read_metrics(const JsonReader& json);
/// Refuses a name that Druid cannot store, or that two columns would share.
void check_column_names(const JsonReader& json, const DimensionsSpec& dimensions,
                        const std::vector<AggregatorPtr>& metrics);
DataSchema read_data_schema(const JsonReader& json, const SpecOptions& options);

TuningConfig read_tuning(const JsonReader& json, std::vector<std::string>& warnings);

std::vector<InputSource> read_input_sources(const JsonReader& json, const SpecOptions& options);
InputFormat read_input_format(const JsonReader& json);

/// Turns a message about the native form of an index_hadoop task into one about the task as it was written.
std::string with_hadoop_paths(std::string message);

}  // namespace ovate
