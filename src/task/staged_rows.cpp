#include "task/staged_rows.h"

#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>

#include "base/json.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "bridge/arrow_status.h"
#include "bridge/to_arrow.h"
#include "ingest/ingest.h"
#include "ingest/row_selector.h"

namespace ovate {
namespace {

// Before encoding. A file is put together in memory.
constexpr std::int64_t kFirstFileBytes = 256 << 10;
constexpr std::size_t kMostDoublings = 8;

class ParquetBuffer {
 public:
  explicit ParquetBuffer(std::span<const OutputField> columns)
      : columns_(columns), bytes_(unwrap(arrow::io::BufferOutputStream::Create())) {
    const auto properties = parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build();
    writer_ = unwrap(
        parquet::arrow::FileWriter::Open(*to_arrow_schema(columns), arrow::default_memory_pool(), bytes_, properties));
  }

  std::int64_t unencoded_bytes() const { return unencoded_bytes_; }

  void append(const Batch& batch) {
    const std::shared_ptr<arrow::RecordBatch> rows = to_record_batch(batch, columns_);
    unencoded_bytes_ += arrow::util::TotalBufferSize(*rows);
    check(writer_->WriteRecordBatch(*rows));
  }

  void upload(StagedFiles& files, const Job& job) {
    check(writer_->Close());
    files.add(std::string_view(*unwrap(bytes_->Finish())), job);
  }

 private:
  std::span<const OutputField> columns_;
  std::shared_ptr<arrow::io::BufferOutputStream> bytes_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::int64_t unencoded_bytes_ = 0;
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
        const std::string reason =
            text("column {}: the value {} {}", quoted_excerpt(bad.column), to_json(bad.value), bad.reason);
        throw Error(BadRow{morsel.origin(bad.row), reason}.message());
      }
      job_.progress.done += batch->bytes;
      if (!selected.times.empty()) append(selected);
    }
  }

  StagedRows finish() && {
    if (file_) file_->upload(files_, job_);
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
    if (!file_) file_ = std::make_unique<ParquetBuffer>(columns_);
    file_->append(selected.fields);
    if (file_->unencoded_bytes() >= kFirstFileBytes << std::min(files_.count() / subtasks_, kMostDoublings)) {
      std::exchange(file_, nullptr)->upload(files_, job_);
    }
  }

  ChunkMap chunks_;
  RowSelector selector_;
  std::span<const OutputField> columns_;
  std::size_t subtasks_;
  StagedFiles& files_;
  Job& job_;
  std::unique_ptr<ParquetBuffer> file_;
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
  if (files.count() == 0) ParquetBuffer(columns).upload(files, job);
  StagedRows all;
  for (StagedRows& share : shares) {
    all.count += share.count;
    all.chunks.merge(share.chunks);
  }
  return all;
}

}  // namespace ovate
