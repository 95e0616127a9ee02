#include "ingest/open_run.h"

namespace ovate {
namespace {

/// Runs are short enough to be packed while they are in the cache, unless length buys something: fewer rows through
/// rollup, or longer slices where the rows are scattered over many chunks.
constexpr std::size_t kShortRunRows = 1 << 15;
constexpr std::size_t kLongRunRows = 1 << 23;
/// A run or slice with fewer rows costs more to keep track of than to read.
constexpr std::size_t kUsefulRows = 128;

}  // namespace

OpenRun::OpenRun(const IngestRequest& request, const StagedColumns& staged, RunStore& store, std::size_t bytes_each)
    : store_(store),
      bytes_each_(bytes_each),
      rollup_(request.schema.granularity.rollup),
      max_rows_(request.tuning.max_rows_in_memory.value_or(kUnlimited)),
      chunks_(request.schema.granularity, request.existing_chunks),
      builder_(staged, chunks_),
      line_(1 + staged.metrics().size()) {}

bool OpenRun::try_add(StagedBatch& batch, std::uint64_t morsel, Patience& patience, ConversionReport& report) {
  RunBuilder::Places places;
  std::size_t key_bytes = 0;
  const bool is_added = line_.pass(patience, true, [&](std::size_t step) {
    if (step > 0) return builder_.add_metric(step - 1, batch, places, report);
    if (builder_.rows() == 0) position_.morsel = morsel;
    if (rollup_ && builder_.rows() >= kShortRunRows) reserve_for(batch.rows());
    places = builder_.add_keys(batch);
    key_bytes = builder_.key_bytes();
  });
  if (is_added && is_full(places.rows_in_run, key_bytes)) {
    line_.pass(patience, false, [&](std::size_t step) {
      // Another thread may have finished it meanwhile.
      if (step == 0 && is_full(builder_.rows(), builder_.key_bytes())) finish();
    });
  }
  return is_added;
}

/// Moving a long run's columns to larger buffers holds up all of its users, so they grow seldom and by much.
void OpenRun::reserve_for(std::size_t more_rows) {
  const std::size_t rows = builder_.rows() + more_rows;
  if (rows <= builder_.rows_reserved()) return;
  const std::size_t row_bytes = (builder_.key_bytes() + builder_.metric_bytes()) / builder_.rows();
  const std::size_t affordable = users * bytes_each_ / row_bytes;
  const std::size_t wanted = std::min({8 * rows, affordable, kLongRunRows, max_rows_});
  if (wanted > 2 * rows) builder_.reserve(wanted);
}

bool OpenRun::is_full(std::size_t rows, std::size_t key_bytes) const {
  return rows >= std::min(max_rows_, rollup_ || scattered_ ? kLongRunRows : kShortRunRows) ||
         key_bytes + builder_.metric_bytes() > users * bytes_each_;
}

bool OpenRun::is_too_short() const { return scattered_ || builder_.rows() < kUsefulRows; }

void OpenRun::finish() {
  if (builder_.rows() == 0) return;
  line_.await_those_ahead();
  std::shared_ptr<Run> run = builder_.finish(position_);
  ++position_.sequence;
  scattered_ = run->parts().size() > 16 && run->parts().size() * kUsefulRows > run->rows();
  store_.add(std::move(run));
}

}  // namespace ovate
