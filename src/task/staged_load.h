#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/job.h"
#include "base/value.h"
#include "input/binary/binary_input.h"

struct ArrowArrayStream;

namespace ovate {

class DruidClient;

/// Where files wait for Druid to read them.
struct StagingArea {
  /// s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or azure://CONTAINER/PREFIX.
  std::string uri;
  /// S3's key pair, GCS's HMAC key pair, or Azure's account name and key. These go into the task, for Druid to use.
  /// Left empty, ovate uses the environment's credentials and Druid its own.
  std::string key_id;
  std::string secret;
  std::string session_token;
  std::string region;
  /// A URL, for a store that is not the provider's own.
  std::string endpoint;
};

struct StagedLoad {
  std::string datasource;
  StagingArea staging;
  /// Replaces all stored data, whatever its dates.
  bool replace = false;
  /// Absent, every row gets 2000-01-01T00:00:00.000Z.
  std::optional<std::string> time_column;
  std::string segment_granularity = "ALL";
  std::int64_t max_concurrent_subtasks = 1;
  std::int64_t max_rows_per_segment = 5'000'000;
  std::int64_t max_rows_in_memory = 1'000'000;
  bool wait_until_served = true;
};

struct StagedOutcome {
  /// Empty if there was nothing for Druid to do.
  std::string task_id;
  std::int64_t rows = 0;
  /// Druid's task report.
  Value report;
};

/// Loads a table through a cluster where one may only submit tasks: stages it as Parquet, has Druid ingest that, checks
/// the row count and removes the files. Releases `table`. Throws Error with Druid's own cause if the task fails. A
/// cancelled job shuts the task down.
StagedOutcome load_staged(DruidClient& druid, const StagedLoad& load, ArrowArrayStream* table, Job& job);

/// The same for files. `spec` is what plan_load gives: it takes the place of the datasource, mode, time column and
/// granularity in `load`.
StagedOutcome load_staged_files(DruidClient& druid, const StagedLoad& load, Value spec, Job& job);

/// The task that gives the same rows from a table with these columns, before any tuning.
Value staged_load_spec(const std::vector<DeclaredColumn>& columns, const StagedLoad& load);

}  // namespace ovate
