#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <deque>
#include <memory>
#include <vector>

#include "typed_formats/arrow/from_arrow.h"
#include "typed_formats/readers.h"

/// What the formats that Arrow decodes have in common.

namespace ovate {

/// One of our files as Arrow's readers want it.
class ArrowFile : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowFile(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)) {}

  /// Fetches the ranges side by side, and serves later reads inside them from memory.
  void prefetch(const std::vector<arrow::io::ReadRange>& ranges);

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return static_cast<std::int64_t>(file_->size()); }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Seek(std::int64_t position) override;
  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override;
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override;
  arrow::Result<std::int64_t> ReadAt(std::int64_t position, std::int64_t count, void* out) override;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(std::int64_t position, std::int64_t count) override;
  using RandomAccessFile::ReadAt;

 private:
  std::shared_ptr<const ReadableFile> file_;
  std::int64_t position_ = 0;
  std::vector<std::pair<std::int64_t, std::shared_ptr<arrow::Buffer>>> fetched_;
};

std::vector<DeclaredColumn> declared_columns(const arrow::Schema& schema);

/// Reads record batches that hold the chosen columns, in that order. Thread-safe.
class BatchImporter {
 public:
  explicit BatchImporter(std::vector<ChosenColumn> chosen);

  Batch read(const arrow::RecordBatch& batch);

 private:
  std::vector<ChosenColumn> chosen_;
  std::deque<ArrowImporter> importers_;
};

}  // namespace ovate
