#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ovate {

struct QueryPlan;

/// A native query that was read and checked. Cheap to copy, and thread-safe.
struct Query {
  /// The context's queryId, or a fresh one.
  std::string id;
  /// As Druid spells it: "timeseries", "topN" and so on.
  std::string type;
  /// One, or the members of a union.
  std::vector<std::string> datasources;
  /// The rest, in query/query_plan.h.
  std::shared_ptr<const QueryPlan> plan;
};

}  // namespace ovate
