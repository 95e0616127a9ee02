#include "export/record_reader.h"

#include <mutex>

#include "base/parallel.h"
#include "export/cluster_reader.h"
#include "export/stored_reader.h"

namespace ovate {
namespace {

/// More would only load the cluster.
constexpr std::size_t kSplitsAtOnce = 8;

/// 0 where it is not known.
std::uint64_t planned_rows(std::span<const Split> splits) {
  std::uint64_t rows = 0;
  for (const Split& split : splits) {
    for (const SplitPiece& piece : split.pieces) {
      if (split.is_whole_query || !piece.rows) return 0;
      rows += static_cast<std::uint64_t>(*piece.rows);
    }
  }
  return rows;
}

void read_side_by_side(std::span<const Split* const> splits, const ReaderOptions& options, Job& job,
                       const PrepareBatch& prepare) {
  if (splits.empty()) return;
  DruidClient druid({splits[0]->broker, splits[0]->broker, options.credentials, options.http_timeout_seconds});
  std::mutex delivering;
  std::atomic<bool> failed = false;
  const auto emit = [&](Batch batch) {
    const Delivery delivery = prepare(std::move(batch));
    const std::scoped_lock lock(delivering);
    if (failed) throw Cancelled("another split failed");
    delivery();
  };
  const auto read = [&](std::size_t index) {
    try {
      read_from_cluster(*splits[index], druid, job, emit);
    } catch (...) {
      if (!failed.exchange(true)) throw;
    }
  };
  parallel_for(splits.size(), read, kSplitsAtOnce);
}

}  // namespace

void read_splits(std::span<const Split> splits, const ReaderOptions& options, Job& job, const PrepareBatch& prepare) {
  job.progress.begin("reading", planned_rows(splits));
  const PrepareBatch counted = [&](Batch batch) -> Delivery {
    const std::size_t rows = batch.rows;
    if (rows == 0) return [] {};
    return [&job, rows, delivery = prepare(std::move(batch))] {
      delivery();
      job.progress.rows += rows;
      job.progress.done += rows;
    };
  };
  std::vector<const Split*> stored;
  std::vector<const Split*> served;
  for (const Split& split : splits) (split.broker.empty() ? stored : served).push_back(&split);
  with_threads(job.resources.threads, [&] {
    // A stream's segments are read first, before it hands them off.
    read_side_by_side(served, options, job, counted);
    read_from_deep_storage(stored, options, job, counted);
  });
}

}  // namespace ovate
