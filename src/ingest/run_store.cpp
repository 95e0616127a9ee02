#include "ingest/run_store.h"

namespace ovate {
namespace {

/// Each pending spill has a thread and holds its run in memory.
constexpr std::int64_t kMaxPendingSpills = 16;
constexpr std::size_t kLargeRunBytes = 16 << 20;

}  // namespace

RunStore::RunStore(const TuningConfig& tuning, std::size_t memory_bytes, std::string temp_dir, RowCounts& counts)
    : tuning_(tuning), memory_bytes_(memory_bytes), temp_dir_(std::move(temp_dir)), counts_(counts) {}

bool RunStore::reserve_memory(Run& run) {
  const std::size_t rows = run.rows();
  const std::size_t bytes = run.bytes().size();
  if (bytes_in_memory_ + bytes > memory_bytes_) return false;
  if (std::cmp_greater(rows_in_memory_ + rows, tuning_.max_rows_in_memory.value_or(kUnlimited))) return false;
  rows_in_memory_ += rows;
  bytes_in_memory_ += bytes;
  run.bytes().reservation = std::shared_ptr<void>(this, [rows, bytes](RunStore* store) {
    store->rows_in_memory_ -= rows;
    store->bytes_in_memory_ -= bytes;
  });
  return true;
}

void RunStore::add(std::shared_ptr<Run> run) {
  std::unique_lock lock(mutex_);
  runs_.push_back(run);
  rows_ += run->rows();
  if (reserve_memory(*run)) return;

  if (!file_) file_ = std::make_shared<SpillFile>(temp_dir_);
  const auto spill = [run = std::move(run), file = file_, compression = tuning_.spill_compression, &counts = counts_] {
    counts.spilled_bytes += static_cast<std::int64_t>(run->bytes().spill(file, compression));
    ++counts.spills;
    // Large buffers seldom fit the holes of those before them, so the freed ones would pile up.
    if (run->bytes().size() > kLargeRunBytes) release_free_memory();
  };
  const std::int64_t allowed = std::min(tuning_.max_pending_persists, kMaxPendingSpills);
  pending_spills_.push_back(std::async(allowed > 0 ? std::launch::async : std::launch::deferred, spill));
  if (std::ssize(pending_spills_) <= allowed) return;
  std::future<void> oldest = std::move(pending_spills_.front());
  pending_spills_.pop_front();
  lock.unlock();
  oldest.get();
}

std::vector<RunPtr> RunStore::take() {
  for (; !pending_spills_.empty(); pending_spills_.pop_front()) pending_spills_.front().get();
  // Later runs get a file of their own, so that this one's space is freed with these runs.
  file_ = nullptr;
  rows_ = 0;
  std::ranges::stable_sort(runs_, {}, &Run::position);
  return std::exchange(runs_, {});
}

}  // namespace ovate
