#include "task/staged_rows.h"

#include "base/json.h"
#include "base/on_demand.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "export/row_output.h"
#include "ingest/ingest.h"
#include "ingest/row_selector.h"

namespace ovate {
namespace {

constexpr std::size_t kFirstFileCells = 32 << 10;
constexpr std::size_t kMostDoublings = 10;

class ParquetFile {
 public:
  ParquetFile(std::span<const OutputField> columns, StagedFiles& files, const Job& job) : file_(files.create(job)) {
    const auto write = [this, &files](std::string_view bytes) {
      file_->write(bytes);
      files.bytes += bytes.size();
    };
    output_ = OVATE_ON_DEMAND(typed_formats, parquet_output)({columns.begin(), columns.end()}, write, 1);
  }

  std::size_t rows() const { return rows_; }

  void append(const Batch& batch) {
    output_->prepare(batch)();
    rows_ += batch.rows;
  }

  void finish() {
    output_->finish();
    file_->commit();
  }

 private:
  std::unique_ptr<WritableFile> file_;
  std::unique_ptr<RowOutput> output_;
  std::size_t rows_ = 0;
};

/// One thread's share of the work.
class Stager {
 public:
  Stager(const DataSchema& schema, std::span<const OutputField> columns, std::size_t subtasks, StagedFiles& files,
         Job& job)
      : chunks_(schema.granularity, {}),
        selector_(schema, chunks_),
        columns_(columns),
        subtasks_(subtasks),
        files_(files),
        job_(job) {}

  void stage(Morsel& morsel) {
    while (std::optional<InputBatch> batch = morsel.next()) {
      job_.check_cancelled();
      for (const UnparseableRow& row : batch->unparseable) throw Error(BadRow{row.origin, row.reason}.message());
      SelectedRows selected = selector_.select(std::move(batch->rows));
      for (const BadValue& bad : selected.unparseable) {
        throw Error(BadRow{morsel.origin(bad.row), describe_bad_value(bad)}.message());
      }
      job_.progress.done += batch->bytes;
      if (!selected.times.empty()) append(selected);
    }
  }

  StagedRows finish() && {
    if (file_) file_->finish();
    return std::move(rows_);
  }

 private:
  void append(const SelectedRows& selected) {
    Interval chunk;
    for (const Instant time : selected.times) {
      if (!chunk.contains(time)) rows_.chunks.insert(chunk = chunks_.chunk_of(time));
    }
    rows_.count += std::ssize(selected.times);
    job_.progress.rows += selected.times.size();
    if (!file_) file_ = std::make_unique<ParquetFile>(columns_, files_, job_);
    file_->append(selected.fields);
    if (file_->rows() * columns_.size() >= kFirstFileCells
                                               << std::min((files_.count() - 1) / subtasks_, kMostDoublings)) {
      std::exchange(file_, nullptr)->finish();
    }
  }

  ChunkMap chunks_;
  RowSelector selector_;
  std::span<const OutputField> columns_;
  std::size_t subtasks_;
  StagedFiles& files_;
  Job& job_;
  std::unique_ptr<ParquetFile> file_;
  StagedRows rows_;
};

}  // namespace

StagedRows stage_rows(Input& input, const DataSchema& schema, std::span<const OutputField> columns,
                      std::size_t subtasks, StagedFiles& files, Job& job) {
  job.progress.begin("staging", input.total_bytes());
  std::vector<StagedRows> shares(job.resources.threads);
  std::atomic<bool> has_failed = false;
  parallel_for(shares.size(), [&](std::size_t index) {
    try {
      Stager stager(schema, columns, subtasks, files, job);
      for (std::unique_ptr<Morsel> morsel; !has_failed && (morsel = input.next_morsel());) stager.stage(*morsel);
      if (!has_failed) shares[index] = std::move(stager).finish();
    } catch (...) {
      has_failed = true;
      throw;
    }
  });
  if (files.count() == 0) ParquetFile(columns, files, job).finish();
  StagedRows all;
  for (StagedRows& share : shares) {
    all.count += share.count;
    all.chunks.merge(share.chunks);
  }
  return all;
}

}  // namespace ovate
