#include <algorithm>

#include "base/json.h"
#include "query/execution.h"

namespace ovate {
namespace {

enum class End : std::uint8_t { First, Last };

Instant nearer(End end, std::optional<Instant> left, Instant right) {
  return end == End::First ? std::min(left.value_or(right), right) : std::max(left.value_or(right), right);
}

void search_part(const PartReader& part, End end, const Execution& run, std::optional<Instant>& best) {
  for (std::size_t index = 0; index < part.morsel_count(); ++index) {
    run.check();
    SegmentMorsel morsel = part.morsel(end == End::First ? index : part.morsel_count() - 1 - index);
    if (morsel.rows() == 0) continue;
    const bool is_sorted = part.segment().is_sorted_by_time();
    if (is_sorted) morsel.keep({end == End::First ? 0 : static_cast<std::uint32_t>(morsel.rows() - 1)});
    const ColumnPtr times = morsel.column(std::string(kTimeColumn));
    for (const Instant time : std::get<LongColumn>(*times).values) best = nearer(end, best, time);
    if (is_sorted) return;
  }
}

std::optional<Instant> boundary(End end, const Execution& run) {
  std::optional<Instant> best;
  for (std::size_t index = 0; index < run.parts.size(); ++index) {
    const SegmentPart& part = run.parts[end == End::First ? index : run.parts.size() - 1 - index];
    const Instant reach = end == End::First ? part.interval.start : part.interval.end - 1;
    if (nearer(end, best, reach) != best) search_part(*run.open(part), end, run, best);
  }
  return best;
}

void write(std::optional<Instant> timestamp, const Value& result, const AnswerSink& sink) {
  if (!timestamp) return sink("[]");
  sink(to_json(Value::array({Value::object({{"timestamp", format_instant(*timestamp)}, {"result", result}})})));
}

}  // namespace

void answer(const TimeBoundaryQuery& query, const Execution& run, const AnswerSink& sink) {
  const auto first = query.wants_min ? boundary(End::First, run) : std::nullopt;
  const auto last = query.wants_max ? boundary(End::Last, run) : std::nullopt;
  Value result;
  if (last) result.set("maxTime", format_instant(*last));
  if (first) result.set("minTime", format_instant(*first));
  write(first ? first : last, result, sink);
}

void answer(const DataSourceMetadataQuery& /*query*/, const Execution& run, const AnswerSink& sink) {
  const auto last = boundary(End::Last, run);
  write(last, Value::object({{"maxIngestedEventTime", format_instant(last.value_or(0))}}), sink);
}

}  // namespace ovate
