#include <arrow/c/bridge.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include <array>

#include "typed_formats/arrow/arrow_status.h"
#include "typed_formats/arrow/arrow_table.h"

namespace ovate {
namespace {

using RecordBatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr std::int64_t kPartRows = 8 * kBinaryBatchRows;

class SlicePart : public TablePart {
 public:
  SlicePart(RecordBatchPtr slice, BatchImporter& importer) : slice_(std::move(slice)), importer_(importer) {
    rows = slice_->num_rows();
  }

  std::optional<Batch> next() override {
    if (done_ >= slice_->num_rows()) return std::nullopt;
    return importer_.read(*slice_->Slice(std::exchange(done_, done_ + kBinaryBatchRows), kBinaryBatchRows));
  }

 private:
  RecordBatchPtr slice_;
  BatchImporter& importer_;
  std::int64_t done_ = 0;
};

/// Record batches of any size, cut into parts.
class BatchSequence : public TableFile {
 public:
  std::vector<DeclaredColumn> columns() const override { return declared_columns(*schema_); }

  void choose(std::vector<ChosenColumn> chosen) override {
    for (const ChosenColumn& column : chosen) indices_.push_back(static_cast<int>(column.index));
    importer_.emplace(std::move(chosen));
  }

  std::unique_ptr<TablePart> next_part() override {
    if (!batch_ || given_ >= batch_->num_rows()) {
      batch_ = next_batch();
      given_ = 0;
      if (!batch_) return nullptr;
    }
    auto part = std::make_unique<SlicePart>(batch_->Slice(given_, kPartRows), *importer_);
    if (given_ == 0) part->bytes = batch_bytes_;
    given_ += kPartRows;
    return part;
  }

 protected:
  /// The chosen columns, or nullptr at the end.
  virtual RecordBatchPtr next_batch() = 0;

  RecordBatchPtr select(const RecordBatchPtr& batch) const {
    return batch ? unwrap(batch->SelectColumns(indices_)) : nullptr;
  }

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> indices_;
  /// The size of the latest batch in its file.
  std::uint64_t batch_bytes_ = 0;

 private:
  std::optional<BatchImporter> importer_;
  RecordBatchPtr batch_;
  std::int64_t given_ = 0;
};

arrow::ipc::IpcReadOptions ipc_options(std::vector<int> columns = {}) {
  return {.included_fields = std::move(columns), .use_threads = false};
}

/// Arrow's readers of IPC trust the offsets that they find.
RecordBatchPtr validated(RecordBatchPtr batch) {
  if (batch) check(batch->ValidateFull());
  return batch;
}

class IpcFile : public BatchSequence {
 public:
  explicit IpcFile(std::shared_ptr<ArrowFile> file) : file_(std::move(file)) { schema_ = open()->schema(); }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> open() const {
    return unwrap(arrow::ipc::RecordBatchFileReader::Open(file_, ipc_options(indices_)));
  }

  RecordBatchPtr next_batch() override {
    if (!reader_) reader_ = open();
    if (batches_read_ == reader_->num_record_batches()) return nullptr;
    batch_bytes_ = *file_->GetSize() / reader_->num_record_batches();
    return validated(unwrap(reader_->ReadRecordBatch(batches_read_++)));
  }

  std::shared_ptr<ArrowFile> file_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> reader_;
  int batches_read_ = 0;
};

class IpcStream : public BatchSequence {
 public:
  explicit IpcStream(std::shared_ptr<ArrowFile> file)
      : file_(std::move(file)), reader_(unwrap(arrow::ipc::RecordBatchStreamReader::Open(file_, ipc_options()))) {
    schema_ = reader_->schema();
  }

 private:
  RecordBatchPtr next_batch() override {
    const std::int64_t start = *file_->Tell();
    const RecordBatchPtr batch = unwrap(reader_->Next());
    batch_bytes_ = *file_->Tell() - start;
    if (!batch && batch_bytes_ < kEndMarkerBytes) fail("it is cut short: the stream has no end marker");
    if (!batch && *file_->Tell() < *file_->GetSize()) fail("it goes on after the end of its stream");
    return validated(select(batch));
  }

  static constexpr std::uint64_t kEndMarkerBytes = 4;

  std::shared_ptr<ArrowFile> file_;
  std::shared_ptr<arrow::RecordBatchReader> reader_;
};

class ForeignStream : public BatchSequence {
 public:
  explicit ForeignStream(ArrowArrayStream* stream) : reader_(unwrap(arrow::ImportRecordBatchReader(stream))) {
    schema_ = reader_->schema();
  }

 private:
  RecordBatchPtr next_batch() override { return select(unwrap(reader_->Next())); }

  std::shared_ptr<arrow::RecordBatchReader> reader_;
};

}  // namespace

std::unique_ptr<TableFile> open_arrow_ipc(std::shared_ptr<const ReadableFile> file) {
  constexpr std::string_view kFileMagic = "ARROW1";
  std::array<char, kFileMagic.size()> magic{};
  file->read_at(0, magic);
  auto source = std::make_shared<ArrowFile>(std::move(file));
  if (std::ranges::equal(magic, kFileMagic)) return std::make_unique<IpcFile>(std::move(source));
  return std::make_unique<IpcStream>(std::move(source));
}

std::unique_ptr<TableFile> open_foreign_stream(ArrowArrayStream* stream) {
  return std::make_unique<ForeignStream>(stream);
}

}  // namespace ovate
