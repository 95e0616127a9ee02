#include "time/interval.h"

#include <ctime>

#include "base/error.h"
#include "base/strings.h"
#include "base/value.h"
#include "base/whole_text.h"
#include "time/iso_time.h"
#include "time/period.h"

namespace ovate {

Instant now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

std::string format_instant(Instant time) { return format_instant(time, TimeZone()); }

Instant parse_instant(std::string_view text) {
  if (const auto time = parse_iso(text)) return *time;
  if (const auto millis = whole_text_as<Instant>(text)) return *millis;
  refuse("{} is not an ISO 8601 time, such as 2024-01-02 or 2024-01-02T03:04:05Z", quoted_excerpt(text));
}

std::string format_interval(Interval interval) {
  return format_instant(interval.start) + "/" + format_instant(interval.end);
}

Interval parse_interval(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string_view left = text.substr(0, slash);
  const std::string_view right = slash == std::string_view::npos ? "" : text.substr(slash + 1);
  auto start = parse_iso(left);
  auto end = parse_iso(right);
  if (const auto period = Period::try_parse(right); period && start) end = period->add_to(*start);
  if (const auto period = Period::try_parse(left); period && end) start = period->add_to(*end, -1);
  if (!start || !end) refuse("{} is not an ISO 8601 interval, such as 2024-01-01/2024-02-01", quoted_excerpt(text));
  if (*end < *start) refuse("the interval {} ends before it starts", quoted_excerpt(text));
  return {*start, *end};
}

namespace {

/// Joins intervals that overlap by at least `overlap`.
std::vector<Interval> join_intervals(std::vector<Interval> intervals, Instant overlap) {
  std::erase_if(intervals, [](Interval interval) { return interval.empty(); });
  std::ranges::sort(intervals);
  std::vector<Interval> joined;
  for (const Interval interval : intervals) {
    if (joined.empty() || joined.back().end < interval.start + overlap) joined.push_back(interval);
    joined.back() = joined.back().hull(interval);
  }
  return joined;
}

}  // namespace

std::vector<Interval> condense(std::vector<Interval> intervals) { return join_intervals(std::move(intervals), 0); }

std::vector<Interval> join_overlapping(std::vector<Interval> intervals) {
  return join_intervals(std::move(intervals), 1);
}

Value intervals_to_json(const std::vector<Interval>& intervals) {
  Value list = Value::array();
  for (const Interval interval : intervals) list.push_back(format_interval(interval));
  return list;
}

}  // namespace ovate
