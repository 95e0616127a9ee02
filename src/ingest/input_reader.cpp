#include "ingest/input_reader.h"

#include <deque>

#include "base/parallel.h"
#include "column/gather.h"
#include "ingest/open_run.h"

namespace ovate {
namespace {

/// So many morsels make runs of their own in any case, so that a small input always gives the same bytes.
constexpr std::size_t kMorselsAlwaysInOrder = 8;
constexpr std::size_t kHugeBatchBytes = 16 << 20;

}  // namespace

class InputReader::Worker {
 public:
  Worker(InputReader& reader, std::deque<OpenRun>& shared_runs)
      : reader_(reader),
        counts_(reader.counts_),
        max_rows_(reader.request_.tuning.max_rows_in_memory.value_or(kUnlimited)),
        chunks_(reader.request_.schema.granularity, reader.request_.existing_chunks),
        selector_(reader.request_.schema, chunks_),
        stager_(reader.staged_),
        own_run_(reader.request_, reader.staged_, reader.store_, reader.open_run_bytes_),
        shared_runs_(shared_runs) {
    own_run_.users = 1;
    if (!shared_runs.empty()) ++shared_runs.front().users;
  }

  void read(Morsel& morsel) {
    const bool is_early = reader_.morsels_begun_++ < kMorselsAlwaysInOrder;
    shares_run_ = !shared_runs_.empty() && !is_early;
    for (Appearance at{.morsel = morsel.position}; !reader_.failed_; ++at.batch) {
      reader_.job_.check_cancelled();
      std::optional<InputBatch> batch = morsel.next();
      if (!batch) break;
      // The buffers that huge rows have outgrown seldom fit what comes next, so the freed ones would pile up.
      if (batch->bytes > kHugeBatchBytes) release_free_memory();
      read_batch(std::move(*batch), morsel, at);
    }
    // Runs that end with their morsel can be put back in the input's order, which dynamic partitions are cut in.
    const bool is_dynamic = reader_.request_.tuning.partitions.kind == PartitionsSpec::Kind::Dynamic;
    if (is_early || (is_dynamic && !own_run_.is_too_short())) own_run_.finish();
  }

  void finish() { own_run_.finish(); }

 private:
  OpenRun& run() { return shares_run_ ? shared_runs_[shared_run_] : own_run_; }

  void read_batch(InputBatch batch, Morsel& morsel, Appearance at) {
    reader_.job_.progress.rows += batch.rows.rows + batch.unparseable.size();
    reader_.job_.progress.done += batch.bytes;
    counts_.input_bytes += static_cast<std::int64_t>(batch.bytes);
    for (UnparseableRow& row : batch.unparseable) reader_.report({std::move(row.origin), std::move(row.reason)});
    if (batch.rows.rows == 0) return;

    const SelectedRows selected = selector_.select(std::move(batch.rows));
    for (const BadValue& bad : selected.unparseable) reader_.report({morsel.origin(bad.row), describe_bad_value(bad)});
    counts_.filtered += static_cast<std::int64_t>(selected.filtered);
    counts_.outside_intervals += static_cast<std::int64_t>(selected.outside_intervals);
    for (std::size_t done = 0, rows = selected.times.size(); done < rows;) {
      const std::size_t count = std::min(rows - done, max_rows_);
      count == rows ? store(selected, morsel, at) : store(selected.subset(row_numbers(count, done)), morsel, at);
      done += count;
    }
  }

  void store(const SelectedRows& rows, Morsel& morsel, Appearance at) {
    ConversionReport report;
    StagedBatch batch = stager_.stage(rows, at, report);
    while (!run().try_add(batch, morsel.position, patience_, report)) {
      --run().users;
      shared_run_ = (shared_run_ + 1) % shared_runs_.size();
      ++run().users;
    }
    for (std::string& correction : report.corrections) reader_.job_.note_correction(std::move(correction));
    BadValues& bad_values = report.bad_values;
    std::ranges::stable_sort(bad_values, {}, &BadValue::row);
    bad_values.erase(std::ranges::unique(bad_values, {}, &BadValue::row).begin(), bad_values.end());
    counts_.processed += static_cast<std::int64_t>(rows.times.size() - bad_values.size());
    for (const BadValue& bad : bad_values)
      reader_.report({morsel.origin(rows.input_rows[bad.row]), describe_bad_value(bad), true});
  }

  InputReader& reader_;
  RowCounts& counts_;
  const std::size_t max_rows_;
  ChunkMap chunks_;
  RowSelector selector_;
  BatchStager stager_;
  OpenRun own_run_;
  std::deque<OpenRun>& shared_runs_;
  std::size_t shared_run_ = 0;
  bool shares_run_ = false;
  Patience patience_;
};

InputReader::InputReader(const IngestRequest& request, StagedColumns& staged, RunStore& store,
                         std::size_t open_run_bytes, RowCounts& counts, Job& job)
    : request_(request), staged_(staged), store_(store), open_run_bytes_(open_run_bytes), counts_(counts), job_(job) {}

bool InputReader::read_until(std::size_t rows, Input& input) {
  // A group that several runs hold is partitioned and sorted once for each. So with rollup, threads share as few runs
  // as keep up with them: all start at the first, and one that has to wait too much moves on to the next.
  std::deque<OpenRun> shared_runs;
  while (request_.schema.granularity.rollup && shared_runs.size() < job_.resources.threads) {
    shared_runs.emplace_back(request_, staged_, store_, open_run_bytes_);
  }
  parallel_for(job_.resources.threads, [&](std::size_t) {
    try {
      const auto worker = std::make_unique<Worker>(*this, shared_runs);
      while (!failed_ && !exhausted_ && store_.rows() < rows) {
        const std::unique_ptr<Morsel> morsel = input.next_morsel();
        if (morsel) {
          worker->read(*morsel);
        } else {
          exhausted_ = true;
        }
      }
      worker->finish();
    } catch (...) {
      failed_ = true;
      throw;
    }
  });
  parallel_for(shared_runs.size(), [&](std::size_t i) { shared_runs[i].finish(); });
  return !exhausted_;
}

void InputReader::report(const BadRow& row) {
  const std::scoped_lock lock(bad_row_mutex_);
  ++(row.kept ? counts_.processed_with_error : counts_.unparseable);
  if (request_.on_bad_row) request_.on_bad_row(row);
  const std::optional<std::int64_t> allowed = request_.tuning.max_parse_exceptions;
  if (++bad_rows_ <= allowed.value_or(0)) return;
  if (allowed.value_or(0) > 0) fail("{}. That is one more bad row than the {} allowed", row.message(), *allowed);
  fail("{}. To go on past bad rows, set maxParseExceptions in the tuningConfig, or pass --max-parse-exceptions",
       row.message());
}

}  // namespace ovate
