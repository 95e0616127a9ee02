#include "cli/wording.h"

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

std::string format_short_instant(Instant time) {
  std::string spelled = format_instant(time);
  for (const std::string_view zeros : {"T00:00:00.000Z", ":00.000Z", ".000Z"}) {
    if (spelled.ends_with(zeros)) return spelled.substr(0, spelled.size() - zeros.size());
  }
  return spelled;
}

}  // namespace

std::string format_count(std::int64_t count) {
  return count < 1000 ? text("{}", count) : text("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return text("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < 1000) return text("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  const char* unit = "kMGTPE";
  while (size >= 999.95) {
    size /= 1000;
    ++unit;
  }
  return text("{:.1f} {}B", size, *unit);
}

std::string format_seconds(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  if (whole >= 3600) return text("{} h {} min", whole / 3600, whole % 3600 / 60);
  if (whole >= 60) return text("{} min {} s", whole / 60, whole % 60);
  return text("{:.{}f} s", seconds, whole >= 10 ? 0 : whole >= 1 ? 1 : 2);
}

std::string format_short_interval(Interval interval) {
  return interval == kEternity ? "all time"
                               : format_short_instant(interval.start) + "/" + format_short_instant(interval.end);
}

std::string describe_summary(const Value& summary) {
  const Value::Array& intervals = summary["intervals"].as_array();
  if (intervals.empty()) return "nothing";
  std::vector<std::string> facts;
  if (const std::int64_t segments = summary["segments"].as_long(); segments > 0) {
    facts.push_back(format_count(segments, "segment"));
    if (!summary["rows"].is_null()) facts.push_back(format_count(summary["rows"].as_long(), "row"));
    facts.push_back(format_bytes(summary["bytes"].as_long()));
  }
  if (const std::int64_t tombstones = summary["tombstones"].as_long(); tombstones > 0)
    facts.push_back(format_count(tombstones, "tombstone"));

  constexpr std::size_t kMaxListed = 3;
  if (intervals.size() > kMaxListed) {
    const Interval span{parse_interval(intervals.front().as_string()).start,
                        parse_interval(intervals.back().as_string()).end};
    return text("{}, in {} within {}", join(facts, ", "), format_count(std::ssize(intervals), "interval"),
                format_short_interval(span));
  }
  std::vector<std::string> listed;
  for (const Value& interval : intervals) listed.push_back(format_short_interval(parse_interval(interval.as_string())));
  return text("{}, in {}", join(facts, ", "), join(listed, " and "));
}

}  // namespace ovate
