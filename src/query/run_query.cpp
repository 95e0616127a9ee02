#include "query/run_query.h"

#include "base/parallel.h"
#include "query/execution.h"

namespace ovate {
namespace {

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

void run_query(const Query& query, const QuerySource& source, Job& job, const AnswerSink& sink) {
  const Execution run(query, source, job);
  with_threads(job.resources.threads,
               [&] { std::visit([&](const auto& body) { answer(body, run, sink); }, query.plan->body); });
}

Value query_candidates(const Query& query, const QuerySource& source, const Value& locations) {
  Value candidates = Value::array();
  for (const SegmentPart& part : parts_of(query, source)) {
    candidates.push_back(Value::object({{"interval", format_interval(part.interval)},
                                        {"version", part.segment->version},
                                        {"partitionNumber", part.segment->shard.partition},
                                        {"size", part.segment->bytes},
                                        {"locations", locations}}));
  }
  return candidates;
}

QueryFailure describe_query_failure(const std::exception& error) {
  const auto failure = [&](int status, const char* code, std::string_view java_class) {
    return QueryFailure{status, Value::object({{"error", code},
                                               {"errorMessage", message_of(error)},
                                               {"errorClass", text("org.apache.druid.query.{}", java_class)},
                                               {"host", nullptr}})};
  };
  if (is<QueryTimeout>(error)) return failure(504, "Query timeout", "QueryTimeoutException");
  if (is<QueryTooLarge>(error)) return failure(400, "Resource limit exceeded", "ResourceLimitExceededException");
  if (is<Cancelled>(error)) return failure(500, "Query cancelled", "QueryInterruptedException");
  // Clients retry every error but a few, of which this is the one that Druid gives for a wrong query.
  if (is<BadRequest>(error)) return failure(400, "Unknown exception", "BadQueryException");
  return failure(500, "Unknown exception", "QueryInterruptedException");
}

}  // namespace ovate
