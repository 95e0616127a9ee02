#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/job.h"
#include "base/value.h"
#include "query/query.h"

namespace ovate {

class SegmentCache;
class Timeline;

/// Where a query finds its rows.
struct QuerySource {
  /// A datasource's segments as of one moment, as Catalog::timeline gives them. Asked once for each datasource.
  std::function<std::shared_ptr<const Timeline>(const std::string& datasource)> timeline;
  SegmentCache& segments;
};

/// Takes an answer piece by piece, on the thread that called run_query. It may throw to end the query.
using AnswerSink = std::function<void(std::string_view json)>;

/// The query ran for longer than its context's `timeout`.
class QueryTimeout : public Error {
 public:
  using Error::Error;
};

/// The query needs more groups or buckets than ovate keeps.
class QueryTooLarge : public Error {
 public:
  using Error::Error;
};

/// Streams Druid's JSON answer. Only a long scan can fail after its first piece, and then the JSON is left unclosed.
/// Throws BadRequest, QueryTimeout, QueryTooLarge, Cancelled or Error.
void run_query(const Query& query, const QuerySource& source, Job& job, const AnswerSink& sink);

/// The answer of /druid/v2/candidates: the visible segment parts that the query would read, each at `locations`.
Value query_candidates(const Query& query, const QuerySource& source, const Value& locations);

/// A failure as Druid's Broker reports it.
struct QueryFailure {
  int http_status = 500;
  Value body;
};

/// For anything that parse_json, parse_query or run_query throws.
QueryFailure describe_query_failure(const std::exception& error);

}  // namespace ovate
