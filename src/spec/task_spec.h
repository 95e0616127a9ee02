#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/catalog.h"
#include "ingest/ingest_spec.h"
#include "input/input_spec.h"

namespace ovate {

/// The body of an index, index_parallel or index_hadoop task.
struct IndexTask {
  DataSchema schema;
  TuningConfig tuning;
  InputSpec input;
  bool append = false;
  bool drop_existing = false;
};

/// What the spec leaves absent is taken from the segments that are compacted.
struct CompactTask {
  /// Either this or `segment_ids`.
  std::optional<Interval> interval;
  std::vector<std::string> segment_ids;
  bool drop_existing = false;
  bool allow_non_aligned_interval = false;

  std::optional<DimensionsSpec> dimensions;
  std::optional<std::vector<AggregatorPtr>> metrics;
  /// Only ever a filter.
  TransformSpec transform;
  std::optional<Granularity> segment_granularity;
  std::optional<Granularity> query_granularity;
  std::optional<bool> rollup;
  TuningConfig tuning;
};

struct TaskSpec {
  /// The spec's own, or one made of the type, datasource, intervals and time.
  std::string id;
  /// As the spec spells it.
  std::string type;
  std::string datasource;
  /// An object.
  Value context;
  /// Keys that Druid does not know either, and the like.
  std::vector<std::string> warnings;
  std::variant<IndexTask, CompactTask, KillRequest> body;
};

/// What the caller adds to a spec.
struct SpecOptions {
  /// Takes the place of the datasource that the task writes.
  std::optional<std::string> datasource;
  /// The caller brings the rows, so the spec needs no inputSource or inputFormat.
  bool has_own_input = false;
  /// Whether a password provider may read this process's environment variables.
  bool allow_environment = true;
};

/// Throws BadRequest with the JSON path of what is wrong. Reads no file.
TaskSpec parse_task(const Value& document, const SpecOptions& options = {});

/// Throws BadRequest unless Druid takes the text as a name. `what` is "dataSource", "id" or the like.
void check_identifier(std::string_view what, std::string_view name);

/// The index_parallel task that does what an index_hadoop task does. Other tasks come back unchanged.
Value as_native_task(const Value& document);

/// A copy that is safe to store and show: keys, passwords, tokens, request headers, and the credentials and query
/// strings of URIs are masked. Takes any JSON.
Value without_secrets(const Value& document);

}  // namespace ovate
