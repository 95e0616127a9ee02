#include "ingest/input_reader.h"

#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "column/gather.h"
#include "ingest/run_builder.h"

namespace ovate {
namespace {

/// Runs are short enough to be packed while they are in the cache, unless length buys something: fewer rows through
/// rollup, or longer slices where the rows are scattered over many chunks.
constexpr std::size_t kShortRunRows = 1 << 15;
constexpr std::size_t kLongRunRows = 1 << 23;
/// A run or slice with fewer rows costs more to keep track of than to read.
constexpr std::size_t kUsefulRows = 128;
/// So many runs end with their morsel in any case, so that a small input always gives the same bytes.
constexpr std::size_t kRunsAlwaysInOrder = 8;

std::string describe(const BadValue& bad) {
  if (bad.value.is_null()) return text("column {}: the value {}", quoted_excerpt(bad.column), bad.reason);
  const std::string value = bad.value.is_string() ? bad.value.as_string() : to_json(bad.value);
  return text("column {}: the value {} {}", quoted_excerpt(bad.column), quoted_excerpt(value), bad.reason);
}

}  // namespace

class InputReader::Worker {
 public:
  explicit Worker(InputReader& reader)
      : reader_(reader),
        counts_(reader.counts_),
        rollup_(reader.request_.schema.granularity.rollup),
        max_rows_(reader.request_.tuning.max_rows_in_memory.value_or(kUnlimited)),
        chunks_(reader.request_.schema.granularity, reader.request_.existing_chunks),
        selector_(reader.request_.schema, chunks_),
        builder_(reader.staged_, chunks_) {}

  void read(Morsel& morsel) {
    for (Appearance at{.morsel = morsel.position}; !reader_.failed_; ++at.batch) {
      reader_.job_.check_cancelled();
      std::optional<InputBatch> batch = morsel.next();
      if (!batch) break;
      read_batch(std::move(*batch), morsel, at);
    }
    // Runs that end with their morsel can be put back in the input's order, which dynamic partitions are cut in.
    const bool is_dynamic = reader_.request_.tuning.partitions.kind == PartitionsSpec::Kind::Dynamic;
    const bool wants_longer_run = !is_dynamic || rollup_ || scattered_ || builder_.rows() < kUsefulRows;
    if (!wants_longer_run || sequence_ < kRunsAlwaysInOrder) finish_run();
  }

  void finish_run() {
    if (builder_.rows() == 0) return;
    std::shared_ptr<Run> run = builder_.finish({first_morsel_, sequence_++});
    scattered_ = run->parts().size() > 16 && run->parts().size() * kUsefulRows > run->rows();
    reader_.store_.add(std::move(run));
  }

 private:
  void read_batch(InputBatch batch, Morsel& morsel, Appearance at) {
    reader_.job_.progress.rows += batch.rows.rows + batch.unparseable.size();
    reader_.job_.progress.done += batch.bytes;
    counts_.input_bytes += static_cast<std::int64_t>(batch.bytes);
    for (UnparseableRow& row : batch.unparseable) reader_.report({std::move(row.origin), std::move(row.reason)});
    if (batch.rows.rows == 0) return;

    const SelectedRows selected = selector_.select(std::move(batch.rows));
    for (const BadValue& bad : selected.unparseable) reader_.report({morsel.origin(bad.row), describe(bad)});
    counts_.filtered += static_cast<std::int64_t>(selected.filtered);
    counts_.outside_intervals += static_cast<std::int64_t>(selected.outside_intervals);
    for (std::size_t done = 0, rows = selected.times.size(); done < rows;) {
      const std::size_t count = std::min(rows - done, max_rows_ - builder_.rows());
      count == rows ? store(selected, morsel, at) : store(selected.subset(row_numbers(count, done)), morsel, at);
      done += count;
    }
  }

  void store(const SelectedRows& rows, Morsel& morsel, Appearance at) {
    if (builder_.rows() == 0) first_morsel_ = morsel.position;
    ConversionReport report;
    builder_.add(rows, at, report);
    for (std::string& correction : report.corrections) reader_.job_.note_correction(std::move(correction));
    BadValues& bad_values = report.bad_values;
    std::ranges::stable_sort(bad_values, {}, &BadValue::row);
    bad_values.erase(std::ranges::unique(bad_values, {}, &BadValue::row).begin(), bad_values.end());
    counts_.processed += static_cast<std::int64_t>(rows.times.size() - bad_values.size());
    for (const BadValue& bad : bad_values)
      reader_.report({morsel.origin(rows.input_rows[bad.row]), describe(bad), true});

    const std::size_t max_rows = std::min(max_rows_, rollup_ || scattered_ ? kLongRunRows : kShortRunRows);
    if (builder_.rows() >= max_rows || builder_.bytes() > reader_.open_run_bytes_) finish_run();
  }

  InputReader& reader_;
  RowCounts& counts_;
  const bool rollup_;
  const std::size_t max_rows_;
  ChunkMap chunks_;
  RowSelector selector_;
  RunBuilder builder_;
  std::uint64_t first_morsel_ = 0;
  std::uint64_t sequence_ = 0;
  bool scattered_ = false;
};

InputReader::InputReader(const IngestRequest& request, StagedColumns& staged, RunStore& store,
                         std::size_t open_run_bytes, RowCounts& counts, Job& job)
    : request_(request), staged_(staged), store_(store), open_run_bytes_(open_run_bytes), counts_(counts), job_(job) {}

bool InputReader::read_until(std::size_t rows, Input& input) {
  parallel_for(job_.resources.threads, [&](std::size_t) {
    try {
      const auto worker = std::make_unique<Worker>(*this);
      while (!failed_ && !exhausted_ && store_.rows() < rows) {
        const std::unique_ptr<Morsel> morsel = input.next_morsel();
        if (morsel) {
          worker->read(*morsel);
        } else {
          exhausted_ = true;
        }
      }
      worker->finish_run();
    } catch (...) {
      failed_ = true;
      throw;
    }
  });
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
