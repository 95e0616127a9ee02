#include "export/served_segments.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "base/strings.h"
#include "export/read_query.h"
#include "storage/uri.h"

namespace ovate {
namespace {

/// Druid gives a tombstone this size, which no segment can have.
constexpr std::int64_t kTombstoneBytes = 1;
constexpr std::int64_t kBucketsPerCut = 1024;

/// Spreads the load over a segment's replicas.
std::vector<std::string> replicas_of(const JsonReader& candidate, const DruidClient& druid, std::size_t turn) {
  std::vector<std::string> replicas;
  for (const JsonReader& location : candidate["locations"].items()) {
    if (auto address = druid.address_of(location.value())) replicas.push_back(std::move(*address));
  }
  if (!replicas.empty()) std::ranges::rotate(replicas, replicas.begin() + std::ptrdiff_t(turn % replicas.size()));
  return replicas;
}

bool is_written_to(const JsonReader& candidate) {
  return std::ranges::any_of(candidate["locations"].items(), [](const JsonReader& location) {
    const std::string type = location["type"].string_or("");
    return type == "realtime" || type == "indexer-executor";
  });
}

/// Segments' analyses by the start of their chunk and the end of their id, which is VERSION or VERSION_PARTITION.
class Analyses {
 public:
  Analyses(const Value& reply, const std::string& datasource) {
    for (const JsonReader& analysis : JsonReader(reply, "segmentMetadata").items()) {
      const std::string id = analysis["id"].as_string();
      const auto words = split(std::string_view(id).substr(std::min(id.size(), datasource.size() + 1)), '_');
      if (words.size() < 3) analysis["id"].expected("a segment's id");
      const Interval chunk{parse_instant(words[0]), parse_instant(words[1])};
      chunks_[std::string(words[2].data(), id.data() + id.size())][chunk.start] = {chunk, &analysis.value()};
    }
  }

  /// The piece's chunk and analysis, which may be nullptr.
  std::pair<Interval, const Value*> find(const SplitPiece& piece) const {
    const auto chunks =
        chunks_.find(piece.partition == 0 ? piece.version : text("{}_{}", piece.version, piece.partition));
    if (chunks == chunks_.end()) return {};
    const auto later = chunks->second.upper_bound(piece.interval.start);
    if (later == chunks->second.begin() || !std::prev(later)->second.first.contains(piece.interval)) return {};
    return std::prev(later)->second;
  }

 private:
  std::map<std::string, std::map<Instant, std::pair<Interval, const Value*>>> chunks_;
};

void add_columns(const Value& analysis, SchemaUnion& schema) {
  for (const auto& [name, column] : analysis["columns"].as_object()) {
    const JsonReader json(column, name);
    const JsonReader type = json["typeSignature"] ? json["typeSignature"] : json["type"];
    schema.add(name, ColumnType::parse(type.as_string()), json["hasMultipleValues"].bool_or(false));
  }
}

std::int64_t rows_in(const Value& bucket) { return bucket["result"]["rows"].as_long(); }

bool covers(const SplitPiece& whole, const SplitPiece& piece) {
  return whole.partition == piece.partition && whole.interval.contains(piece.interval) &&
         whole.version == piece.version;
}

}  // namespace

bool any_covers(std::span<const SplitPiece> pieces, const SplitPiece& piece) {
  const auto start_of = [](const SplitPiece& other) { return other.interval.start; };
  const auto end = std::ranges::upper_bound(pieces, piece.interval.start, {}, start_of);
  if (end == pieces.begin()) return false;
  const auto begin = std::ranges::lower_bound(pieces, start_of(end[-1]), {}, start_of);
  return std::any_of(begin, end, [&](const SplitPiece& other) { return covers(other, piece); });
}

ServedSegments::ServedSegments(DruidClient& druid, std::string broker, Value query, const Job& job)
    : druid_(druid),
      broker_(std::move(broker)),
      query_(std::move(query)),
      datasource_(query_["dataSource"].as_string()),
      job_(job) {}

Value ServedSegments::ask(const Value& query) const { return druid_.call(broker_, {"/druid/v2", query}, job_); }

std::vector<SplitPiece> ServedSegments::list() const {
  constexpr std::size_t kIntervalsPerUrl = 50;
  const std::vector<std::string> intervals = JsonReader(query_)["intervals"].strings();
  std::vector<SplitPiece> pieces;
  for (std::size_t first = 0; first < intervals.size(); first += kIntervalsPerUrl) {
    const auto some = std::span(intervals).subspan(first, std::min(kIntervalsPerUrl, intervals.size() - first));
    const std::string path = text("/druid/v2/datasources/{}/candidates?intervals={}", percent_encode(datasource_),
                                  percent_encode(join(some, ",")));
    const Value reply = druid_.call(broker_, {path}, job_);
    for (const JsonReader& candidate : JsonReader(reply, "candidates").items()) {
      pieces.push_back({parse_interval(candidate["interval"].as_string()), candidate["version"].as_string(),
                        static_cast<std::int32_t>(candidate["partitionNumber"].as_long()), std::nullopt,
                        is_written_to(candidate), replicas_of(candidate, druid_, pieces.size())});
      if (candidate["size"].long_or(0) == kTombstoneBytes) pieces.back().rows = 0;
    }
  }
  std::ranges::sort(pieces, {}, [](const SplitPiece& piece) { return std::pair(piece.interval, piece.partition); });
  return pieces;
}

bool ServedSegments::serves_all(std::span<const SplitPiece> pieces) const {
  const std::vector<SplitPiece> served = list();
  return std::ranges::all_of(pieces, [&](const SplitPiece& piece) { return any_covers(served, piece); });
}

Value ServedSegments::count_by(const Value& granularity, const SplitPiece& piece) const {
  Value query = Value::object({{"queryType", "timeseries"},
                               {"granularity", granularity},
                               {"aggregations", Value::array({Value::object({{"type", "count"}, {"name", "rows"}})})}});
  for (const char* key : {"dataSource", "filter", "virtualColumns", "context"}) query.set(key, query_[key]);
  query.find("context")->set("skipEmptyBuckets", true);
  query.find("context")->set("grandTotal", false);
  return ask(pinned_to(std::move(query), piece));
}

bool ServedSegments::describe(std::span<SplitPiece> pieces, SchemaUnion& schema) const {
  if (pieces.empty()) return true;
  const Value reply = ask(Value::object({{"queryType", "segmentMetadata"},
                                         {"dataSource", datasource_},
                                         {"intervals", query_["intervals"]},
                                         {"analysisTypes", Value::array()}}));
  const Analyses analyses(reply, datasource_);
  std::vector<SplitPiece*> uncounted;
  for (SplitPiece& piece : pieces) {
    const auto [chunk, analysis] = analyses.find(piece);
    if (analysis == nullptr && !piece.is_growing) return false;
    if (analysis != nullptr) add_columns(*analysis, schema);
    if (piece.is_growing) continue;
    if (chunk == piece.interval && query_["filter"].is_null()) {
      piece.rows = (*analysis)["numRows"].as_long();
    } else {
      uncounted.push_back(&piece);
    }
  }
  parallel_for(uncounted.size(), [&](std::size_t index) {
    const Value counts = count_by("all", *uncounted[index]);
    uncounted[index]->rows = counts.as_array().empty() ? 0 : rows_in(counts.as_array()[0]);
  });
  // A segment that has gone counts as no rows.
  return uncounted.empty() || serves_all(pieces);
}

std::vector<SplitPiece> ServedSegments::cut(const SplitPiece& piece, std::int64_t max_rows) const {
  if (piece.rows.value_or(0) <= max_rows) return {piece};
  const Value bounds =
      ask(pinned_to(Value::object({{"queryType", "timeBoundary"}, {"dataSource", datasource_}}), piece));
  if (bounds.as_array().empty()) fail("a segment of {} went away while the read was planned", datasource_);
  const Value& times = bounds.as_array()[0]["result"];
  SplitPiece occupied = piece;
  occupied.interval = piece.interval.intersect(
      {parse_instant(times["minTime"].as_string()), parse_instant(times["maxTime"].as_string()) + 1});
  const std::int64_t length = occupied.interval.end - occupied.interval.start;
  if (length <= 1) return {piece};

  const Value granularity = Value::object({{"type", "duration"},
                                           {"duration", length / kBucketsPerCut + 1},
                                           {"origin", format_instant(occupied.interval.start)}});
  const Value counts = count_by(granularity, occupied);
  const Value::Array& buckets = counts.as_array();
  std::vector<SplitPiece> cuts;
  std::int64_t total = 0;
  for (std::size_t index = 0; index < buckets.size(); ++index) {
    SplitPiece bucket = piece;
    if (index > 0) bucket.interval.start = parse_instant(buckets[index]["timestamp"].as_string());
    if (index + 1 < buckets.size()) bucket.interval.end = parse_instant(buckets[index + 1]["timestamp"].as_string());
    bucket.rows = rows_in(buckets[index]);
    total += *bucket.rows;
    // The first and last rows fall in different buckets, so only a filter can leave one, and it is then narrower.
    if (buckets.size() == 1) {
      const Instant start = parse_instant(buckets[0]["timestamp"].as_string());
      bucket.interval = piece.interval.intersect({start, start + granularity["duration"].as_long()});
    }
    std::ranges::move(cut(bucket, max_rows), std::back_inserter(cuts));
  }
  if (total != piece.rows) fail("a segment of {} changed while the read was planned", datasource_);
  cuts.front().interval.start = piece.interval.start;
  cuts.back().interval.end = piece.interval.end;
  return cuts;
}

}  // namespace ovate
