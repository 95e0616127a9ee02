#include "export/cluster_reader.h"

#include "column/gather.h"
#include "export/read_query.h"
#include "export/reply_reader.h"
#include "export/served_segments.h"

namespace ovate {
namespace {

using Emit = std::function<void(Batch)>;

/// How often in a row the Broker may fail without a new row having come.
constexpr int kBrokerAttempts = 6;
constexpr double kFirstDelaySeconds = 0.05;

/// One query's rows on their way out, over however many attempts.
class Transfer {
 public:
  Transfer(const Split& split, DruidClient& druid, const Job& job, const Emit& emit)
      : split_(split), druid_(druid), job_(job), emit_(emit) {}

  /// A stored segment gives its rows in the same order each time, so a retry skips those that were delivered.
  void read_piece(const SplitPiece& piece) {
    const Value query = pinned_to(split_.query, piece);
    retry(piece.replicas, !piece.is_growing, [&](const std::string& address) {
      const std::size_t rows = stream(address, query, [&](Batch batch, std::size_t first) {
        if (piece.rows && std::cmp_greater(first + batch.rows, *piece.rows))
          fail("{} gave more rows than planned", address);
        deliver(std::move(batch), first);
      });
      if (!piece.rows) return check_served({&piece, 1});
      if (std::cmp_less(rows, *piece.rows)) {
        throw DruidError(
            text("{} gave {} of {} rows; the segment may have been overwritten or dropped", address, rows, *piece.rows),
            0);
      }
    });
  }

  /// An aggregate is held back until it is complete. A scan may be too long for that.
  void read_whole_query() {
    const bool streams = split_.query["queryType"] == "scan";
    retry({}, false, [&](const std::string& address) {
      std::vector<Batch> held;
      stream(address, split_.query, [&](Batch batch, std::size_t first) {
        streams ? deliver(std::move(batch), first) : held.push_back(std::move(batch));
      });
      check_served(split_.pieces);
      for (Batch& batch : held) emit_(std::move(batch));
    });
  }

 private:
  void retry(std::span<const std::string> replicas, bool can_resume,
             const std::function<void(const std::string&)>& attempt) {
    for (int failures = 0;;) {
      const std::size_t delivered_before = delivered_;
      try {
        return attempt(replicas.empty() ? split_.broker : replicas[0]);
      } catch (const DruidError& error) {
        if (delivered_ > 0 && !can_resume) throw;
        if (!replicas.empty()) {
          replicas = replicas.subspan(1);
        } else {
          failures = delivered_ > delivered_before ? 0 : failures + 1;
          if (failures == kBrokerAttempts || !(error.is_transient() || error.status >= 500)) throw;
          job_.sleep(kFirstDelaySeconds * (1 << failures));
        }
        job_.log(text("asking again: {}", error.what()));
      }
    }
  }

  /// Calls `on_batch` with each batch and the number of rows before it, and returns the number of all.
  std::size_t stream(const std::string& address, const Value& query,
                     const std::function<void(Batch, std::size_t)>& on_batch) {
    std::size_t rows = 0;
    ReplyReader reply(query, split_.fields, [&](Batch batch) {
      const std::size_t first = std::exchange(rows, rows + batch.rows);
      on_batch(std::move(batch), first);
    });
    const auto check_context = [&](std::string_view context) {
      if (context.find(R"("missingSegments":[{)") == std::string_view::npos) return;
      throw DruidError(text("{} does not have the segment", address), 0);
    };
    druid_.stream_query(address, query, {check_context, [&](std::string_view bytes) { reply.feed(bytes); }}, job_);
    reply.finish();
    return rows;
  }

  void deliver(Batch batch, std::size_t first) {
    const std::size_t end = first + batch.rows;
    if (end <= delivered_) return;
    if (first < delivered_) batch = take(batch, row_numbers(end - delivered_, delivered_ - first));
    delivered_ = end;
    emit_(std::move(batch));
  }

  /// Where no count is known, this is the only sign of a segment that the Broker left out.
  void check_served(std::span<const SplitPiece> pieces) const {
    if (ServedSegments(druid_, split_.broker, split_.query, job_).serves_all(pieces)) return;
    fail("a segment of {} was overwritten or dropped during the read; start it again",
         split_.query["dataSource"].as_string());
  }

  const Split& split_;
  DruidClient& druid_;
  const Job& job_;
  const Emit& emit_;
  std::size_t delivered_ = 0;
};

}  // namespace

void read_from_cluster(const Split& split, DruidClient& druid, const Job& job, const Emit& emit) {
  if (split.is_whole_query) return Transfer(split, druid, job, emit).read_whole_query();
  for (const SplitPiece& piece : split.pieces) {
    try {
      Transfer(split, druid, job, emit).read_piece(piece);
    } catch (const DruidError& error) {
      fail("cannot read {} of {}, version {}, partition {}: {}", format_interval(piece.interval),
           split.query["dataSource"].as_string(), piece.version, piece.partition, error.what());
    }
  }
}

}  // namespace ovate
