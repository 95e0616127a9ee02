#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "export/row_output.h"
#include "typed_formats/arrow/arrow_status.h"
#include "typed_formats/arrow/to_arrow.h"

namespace ovate {
namespace {

/// Carries our exceptions across Arrow, which lets none through.
class OutputStream : public arrow::io::OutputStream {
 public:
  explicit OutputStream(ByteOutput out) : out_(std::move(out)) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    if (!out_) return arrow::Status::Cancelled("the output was abandoned");
    try {
      out_({static_cast<const char*>(data), static_cast<std::size_t>(size)});
      written_ += size;
      return arrow::Status::OK();
    } catch (const std::exception& error) {
      return arrow::Status::IOError(error.what());
    }
  }
  arrow::Result<std::int64_t> Tell() const override { return written_; }
  arrow::Status Close() override {
    out_ = nullptr;
    return arrow::Status::OK();
  }
  bool closed() const override { return !out_; }

 private:
  ByteOutput out_;
  std::int64_t written_ = 0;
};

class ArrowOutput : public RowOutput {
 public:
  ArrowOutput(std::vector<OutputField> fields, ByteOutput out)
      : fields_(std::move(fields)),
        writer_(unwrap(
            arrow::ipc::MakeFileWriter(std::make_shared<OutputStream>(std::move(out)), to_arrow_schema(fields_)))) {}

  Delivery prepare(const Batch& batch) override {
    return [this, converted = to_record_batch(batch, fields_)] { check(writer_->WriteRecordBatch(*converted)); };
  }
  void finish() override { check(writer_->Close()); }

 private:
  std::vector<OutputField> fields_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

/// A long batch becomes a row group, and its segment's dictionaries become the group's, so that no string is hashed
/// for each row. Short batches are gathered into groups.
class ParquetOutput : public RowOutput {
 public:
  ParquetOutput(std::vector<OutputField> fields, ByteOutput out, std::size_t threads)
      : fields_(std::move(fields)),
        stream_(std::make_shared<OutputStream>(std::move(out))),
        pool_(unwrap(arrow::internal::ThreadPool::Make(static_cast<int>(threads)))) {
    parquet::WriterProperties::Builder properties;
    properties.compression(parquet::Compression::SNAPPY)
        ->dictionary_pagesize_limit(kGroupBytes)
        ->write_batch_size(8192);
    // Times seldom repeat.
    properties.disable_dictionary(std::string(kTimeColumn));
    parquet::ArrowWriterProperties::Builder arrow_properties;
    arrow_properties.set_use_threads(true)->set_executor(pool_.get());
    writer_ = unwrap(parquet::arrow::FileWriter::Open(*to_arrow_schema(fields_), arrow::default_memory_pool(), stream_,
                                                      properties.build(), arrow_properties.build()));
  }

  /// Parquet's writer would otherwise end the file as if it were complete.
  ~ParquetOutput() override { stream_->Close().ok(); }

  Delivery prepare(const Batch& batch) override {
    const bool is_own_group = batch.rows >= kUsualBatchRows;
    std::vector<OutputField> fields = fields_;
    for (OutputField& field : fields) {
      const auto* strings = std::get_if<StringColumn>(batch.find(field.name).get());
      field.as_dictionary = is_own_group && strings != nullptr && strings->table->sorted;
    }
    return [this, is_own_group, converted = to_record_batch(batch, fields)] {
      if (is_own_group || group_bytes_ >= kGroupBytes) {
        check(writer_->NewBufferedRowGroup());
        group_bytes_ = 0;
      }
      check(writer_->WriteRecordBatch(*converted));
      group_bytes_ += is_own_group ? kGroupBytes : arrow::util::TotalBufferSize(*converted);
    };
  }
  void finish() override { check(writer_->Close()); }
  std::size_t best_batch_rows() const override {
    return kUsualBatchRows * std::clamp<std::size_t>(kGroupCells / kUsualBatchRows / fields_.size(), 1, 16);
  }

 private:
  static constexpr std::int64_t kGroupBytes = std::int64_t{64} << 20;
  static constexpr std::size_t kGroupCells = 6'000'000;

  std::vector<OutputField> fields_;
  std::shared_ptr<OutputStream> stream_;
  std::shared_ptr<arrow::internal::ThreadPool> pool_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::int64_t group_bytes_ = 0;
};

}  // namespace

std::unique_ptr<RowOutput> parquet_output(std::vector<OutputField> fields, ByteOutput out, std::size_t threads) {
  return std::make_unique<ParquetOutput>(std::move(fields), std::move(out), threads);
}

std::unique_ptr<RowOutput> arrow_output(std::vector<OutputField> fields, ByteOutput out) {
  return std::make_unique<ArrowOutput>(std::move(fields), std::move(out));
}

}  // namespace ovate
