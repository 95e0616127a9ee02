#include "export/read_plan.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/strings.h"
#include "catalog/catalog.h"
#include "deep_storage/segment_cache.h"
#include "export/read_query.h"
#include "export/served_segments.h"
#include "spec/query_spec.h"

namespace ovate {
namespace {

/// A cluster takes a moment to serve what was just published.
constexpr int kPlanningAttempts = 20;
constexpr double kSecondsBetweenAttempts = 0.5;

bool runs_as_a_whole(const QueryPlan& plan) {
  const auto* scan = std::get_if<ScanQuery>(&plan.body);
  return scan == nullptr || scan->order != ScanQuery::Order::None || scan->offset > 0 || scan->limit != kNoLimit;
}

/// With the tombstones, which have 0 rows.
std::vector<SplitPiece> visible_pieces(const Timeline& timeline, const std::vector<Interval>& intervals) {
  std::vector<SplitPiece> pieces;
  for (const TimelineEntry& entry : timeline.lookup(intervals)) {
    for (const SegmentPtr& segment : entry.segments) {
      pieces.push_back({entry.interval, segment->version, segment->shard.partition});
      pieces.back().stored = *segment;
      if (segment->is_tombstone()) pieces.back().rows = 0;
    }
  }
  return pieces;
}

void drop_empty(std::vector<SplitPiece>& pieces) {
  std::erase_if(pieces, [](const SplitPiece& piece) { return piece.rows == 0; });
}

bool any_replica_answers(const std::vector<SplitPiece>& pieces, const Job& job) {
  constexpr std::size_t kMaxProbes = 3;
  constexpr double kProbeSeconds = 3;
  std::set<std::string> probed;
  for (const SplitPiece& piece : pieces) {
    for (const std::string& replica : piece.replicas) {
      if (probed.size() == kMaxProbes || !probed.insert(replica).second) continue;
      try {
        DruidClient({.url = replica, .timeout_seconds = kProbeSeconds})
            .call(replica, {"/status/health", {}, false}, job);
        return true;
      } catch (const DruidError& error) {
        if (error.status != 0) return true;
        job.log(text("cannot reach a Historical: {}", error.what()));
      }
    }
  }
  return false;
}

/// Fills splits with the cuts of one segment after another, up to `max_rows`. Neighbouring cuts join again.
std::vector<std::vector<SplitPiece>> pack(const std::vector<std::vector<SplitPiece>>& segments, std::int64_t max_rows) {
  std::vector<std::vector<SplitPiece>> splits;
  std::int64_t room = 0;
  for (const std::vector<SplitPiece>& cuts : segments) {
    for (const SplitPiece& cut : cuts) {
      const std::int64_t rows = cut.rows.value_or(max_rows);
      if (rows > room) {
        splits.push_back({cut});
        room = max_rows;
      } else if (&cut == cuts.data()) {
        splits.back().push_back(cut);
      } else {
        SplitPiece& last = splits.back().back();
        last.interval.end = cut.interval.end;
        last.rows = last.rows.value() + rows;
      }
      room -= rows;
    }
  }
  return splits;
}

class Planner {
 public:
  Planner(const ReadRequest& request, const ReadSource& source, Job& job)
      : request_(request), source_(source), job_(job), json_(query_of(request)), query_(parse_query(json_)) {
    if (source.druid == nullptr) return;
    broker_ = source.druid->address(Service::Broker, job);
    served_.emplace(*source.druid, broker_, json_, job);
  }

  ReadPlan plan() {
    const ReadWay way = reads_deep_storage() ? find_stored() : find_served();
    ReadPlan plan{way, result_fields(*query_.plan, schema_, request_.columns), {}};
    check_columns(plan.fields);
    if (is_whole()) {
      plan.splits.push_back({json_, plan.fields, way == ReadWay::DeepStorage ? "" : broker_, std::move(pieces_), true});
      return plan;
    }
    drop_empty(pieces_);
    if (way == ReadWay::Broker) {
      for (auto& pieces : cut_by_rows()) plan.splits.push_back({json_, plan.fields, broker_, std::move(pieces)});
    } else {
      for (const SplitPiece& piece : pieces_)
        plan.splits.push_back({json_, plan.fields, piece.stored ? "" : broker_, {piece}});
    }
    return plan;
  }

 private:
  bool is_whole() const { return runs_as_a_whole(*query_.plan); }
  bool is_scan() const { return query_.type == "scan"; }
  const std::string& datasource() const { return query_.datasources[0]; }

  bool reads_deep_storage() const {
    if (!served_ && request_.way.value_or(ReadWay::DeepStorage) != ReadWay::DeepStorage) {
      refuse("a home has no Broker or Historicals; name a cluster, or read from deep storage");
    }
    if (request_.way) return request_.way == ReadWay::DeepStorage;
    return !served_ || (source_.can_read_deep_storage && !is_whole());
  }

  ReadWay find_stored() {
    // In this order, a segment that a stream hands off meanwhile is in both lists, never in neither.
    std::vector<SplitPiece> unpublished = served_ ? served_->list() : std::vector<SplitPiece>();
    pieces_ = visible_pieces(*source_.catalog.timeline(datasource()), query_.plan->intervals);
    std::erase_if(unpublished,
                  [&](const SplitPiece& piece) { return !piece.is_growing || any_covers(pieces_, piece); });
    if (is_scan()) describe_stored();
    if (unpublished.empty()) return ReadWay::DeepStorage;
    if (is_whole()) refuse("a stream has rows of {} that are not in deep storage yet; ask the Broker", datasource());
    if (!served_->describe(unpublished, schema_))
      fail("a segment of {} went away while the read was planned", datasource());
    job_.log(text("segments that a stream has not yet published go through the cluster: {}", unpublished.size()));
    std::ranges::move(unpublished, std::back_inserter(pieces_));
    return ReadWay::DeepStorage;
  }

  void describe_stored() {
    SegmentCache cache(job_.resources.temp_dir, source_.store);
    std::vector<SchemaUnion> schemas(pieces_.size());
    parallel_for(pieces_.size(), [&](std::size_t index) {
      SplitPiece& piece = pieces_[index];
      if (piece.rows == 0) return;
      job_.check_cancelled();
      const auto segment = cache.open_once(*piece.stored, job_);
      schemas[index].add(*segment);
      if (piece.interval == piece.stored->interval && !query_.plan->filter) piece.rows = segment->rows();
    });
    for (const SchemaUnion& schema : schemas) {
      for (const OutputField& field : schema.fields()) schema_.add(field.name, field.type, field.is_multi_value);
    }
  }

  /// Nothing where only the Broker can be reached.
  std::optional<std::vector<SplitPiece>> published() {
    try {
      return visible_pieces(*source_.catalog.timeline(datasource()), query_.plan->intervals);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      job_.warn(text("cannot check that the Broker serves every published segment: {}", error.what()));
      return std::nullopt;
    }
  }

  /// What stands in the way of reading just what the Broker serves now.
  std::optional<std::string> try_to_pin() {
    const auto expected = published();
    pieces_ = served_->list();
    for (const SplitPiece& piece : expected.value_or(std::vector<SplitPiece>())) {
      if (piece.rows == 0 ? !serves_rows_under(piece) : any_covers(pieces_, piece)) continue;
      return text(
          "the Broker does not serve {}, which is published; wait until it is loaded, or read from deep storage",
          piece.stored->id());
    }
    drop_empty(pieces_);
    schema_ = {};
    if (!is_scan() || served_->describe(pieces_, schema_)) return std::nullopt;
    return text("the segments of {} keep changing", datasource());
  }

  bool serves_rows_under(const SplitPiece& tombstone) const {
    return std::ranges::any_of(pieces_, [&](const SplitPiece& piece) {
      return piece.rows != 0 && piece.interval.overlaps(tombstone.interval) && piece.version < tombstone.version;
    });
  }

  ReadWay find_served() {
    for (int attempt = 1; const auto obstacle = try_to_pin(); ++attempt) {
      if (attempt == kPlanningAttempts) throw Error(*obstacle);
      job_.sleep(kSecondsBetweenAttempts);
    }
    const bool direct =
        !is_whole() && (request_.way ? request_.way == ReadWay::Historicals : any_replica_answers(pieces_, job_));
    if (direct) return ReadWay::Historicals;
    for (SplitPiece& piece : pieces_) piece.replicas.clear();
    return ReadWay::Broker;
  }

  std::vector<std::vector<SplitPiece>> cut_by_rows() const {
    std::vector<std::vector<SplitPiece>> cuts(pieces_.size());
    parallel_for(cuts.size(),
                 [&](std::size_t index) { cuts[index] = served_->cut(pieces_[index], request_.split_rows); });
    return pack(cuts, request_.split_rows);
  }

  /// Outside some intervals, a column may well exist.
  void check_columns(const std::vector<OutputField>& fields) const {
    std::set<std::string> names;
    for (const OutputField& field : fields) {
      if (!names.insert(field.name).second) refuse("the column {} is named twice", quoted_excerpt(field.name));
      const bool exists = schema_.find(field.name) != nullptr || query_.plan->find_virtual(field.name) != nullptr;
      if (exists || !is_scan() || pieces_.empty()) continue;
      const std::string problem = text("{} has no column {}", datasource(), quoted_excerpt(field.name));
      if (query_.plan->intervals == std::vector{kEternity} && !request_.columns.empty()) throw BadRequest(problem);
      job_.warn(problem + " in the segments that are read, so it is null");
    }
    if (pieces_.empty()) job_.warn(text("there are no segments of {} to read", quoted_excerpt(datasource())));
  }

  const ReadRequest& request_;
  const ReadSource& source_;
  Job& job_;
  Value json_;
  Query query_;
  std::string broker_;
  std::optional<ServedSegments> served_;
  std::vector<SplitPiece> pieces_;
  SchemaUnion schema_;
};

}  // namespace

std::string_view name_of(ReadWay way) {
  return way == ReadWay::DeepStorage ? "deep-storage" : way == ReadWay::Historicals ? "historicals" : "broker";
}

ReadWay parse_read_way(std::string_view name) {
  for (const ReadWay way : {ReadWay::DeepStorage, ReadWay::Historicals, ReadWay::Broker}) {
    if (name == name_of(way)) return way;
  }
  refuse("the way to read is deep-storage, historicals or broker, not {}", quoted_excerpt(name));
}

ReadPlan plan_read(const ReadRequest& request, const ReadSource& source, Job& job) {
  if (request.split_rows < 1) refuse("a split must be allowed at least one row");
  job.progress.begin("planning");
  ReadPlan plan;
  with_threads(job.resources.threads, [&] { plan = Planner(request, source, job).plan(); });
  if (source.druid != nullptr) {
    job.log(text("reading by way of {}, in {} split{}", name_of(plan.way), plan.splits.size(),
                 plan.splits.size() == 1 ? "" : "s"));
  }
  return plan;
}

}  // namespace ovate
