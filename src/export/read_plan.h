#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/job.h"
#include "export/split.h"
#include "storage/store_options.h"

namespace ovate {

class Catalog;
class DruidClient;

enum class ReadWay : std::uint8_t { DeepStorage, Historicals, Broker };

/// "deep-storage", "historicals" or "broker".
std::string_view name_of(ReadWay way);
/// Throws BadRequest.
ReadWay parse_read_way(std::string_view name);

/// Which rows to read: a datasource, or a native query. The other fields narrow either.
struct ReadRequest {
  std::string datasource;
  /// A scan, select, timeseries, topN or groupBy, or null.
  Value query;
  /// None means all of time.
  std::vector<Interval> intervals;
  /// None means every column. A name that the datasource does not have is refused.
  std::vector<std::string> columns;
  /// One of Druid's filters, or null.
  Value filter;
  /// Absent takes the quickest way that is open.
  std::optional<ReadWay> way;
  /// About how many rows a split that the Broker answers has.
  std::int64_t split_rows = 1'000'000;
};

/// Where rows can be read. task/workspace_read.h makes one of a Workspace.
struct ReadSource {
  Catalog& catalog;
  /// nullptr for a home.
  DruidClient* druid = nullptr;
  bool can_read_deep_storage = false;
  StoreOptions store;
};

struct ReadPlan {
  ReadWay way = ReadWay::DeepStorage;
  /// The union of the segments' columns.
  std::vector<OutputField> fields;
  /// Between them they hold every row once.
  std::vector<Split> splits;
};

/// Pins the segments that are visible now, and logs the way that it chose. Throws BadRequest or Error.
ReadPlan plan_read(const ReadRequest& request, const ReadSource& source, Job& job);

}  // namespace ovate
