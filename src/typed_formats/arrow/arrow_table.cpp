#include "typed_formats/arrow/arrow_table.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "storage/side_by_side.h"
#include "typed_formats/arrow/arrow_status.h"

namespace ovate {

void ArrowFile::prefetch(const std::vector<arrow::io::ReadRange>& ranges) {
  decltype(fetched_) fetched(ranges.size());
  side_by_side(ranges.size(), [&](std::size_t index) {
    fetched[index] = {ranges[index].offset, unwrap(ReadAt(ranges[index].offset, ranges[index].length))};
  });
  fetched_ = std::move(fetched);
}

arrow::Status ArrowFile::Seek(std::int64_t position) {
  position_ = position;
  return {};
}

arrow::Result<std::int64_t> ArrowFile::Read(std::int64_t count, void* out) {
  ARROW_ASSIGN_OR_RAISE(count, ReadAt(position_, count, out));
  position_ += count;
  return count;
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ArrowFile::Read(std::int64_t count) {
  ARROW_ASSIGN_OR_RAISE(auto bytes, ReadAt(position_, count));
  position_ += bytes->size();
  return bytes;
}

arrow::Result<std::int64_t> ArrowFile::ReadAt(std::int64_t position, std::int64_t count, void* out) {
  if (position < 0 || count < 0) return arrow::Status::Invalid("it holds a negative offset or length");
  try {
    return static_cast<std::int64_t>(
        file_->read_at(position, {static_cast<char*>(out), static_cast<std::size_t>(count)}));
  } catch (const std::exception& error) {
    return arrow::Status::IOError(error.what());
  }
}

arrow::Result<std::shared_ptr<arrow::Buffer>> ArrowFile::ReadAt(std::int64_t position, std::int64_t count) {
  if (position < 0 || count < 0) return arrow::Status::Invalid("it holds a negative offset or length");
  count = std::min(count, std::max<std::int64_t>(0, *GetSize() - position));
  for (const auto& [start, bytes] : fetched_) {
    if (position >= start && position + count <= start + bytes->size()) {
      return arrow::SliceBuffer(bytes, position - start, count);
    }
  }
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(count));
  ARROW_RETURN_NOT_OK(ReadAt(position, count, bytes->mutable_data()));
  return bytes;
}

std::vector<DeclaredColumn> declared_columns(const arrow::Schema& schema) {
  std::vector<DeclaredColumn> columns;
  for (const auto& field : schema.fields()) {
    columns.push_back({field->name(), column_type_of(*field->type()), is_time(*field->type())});
  }
  return columns;
}

BatchImporter::BatchImporter(std::vector<ChosenColumn> chosen) : chosen_(std::move(chosen)) {
  for (const ChosenColumn& column : chosen_) importers_.emplace_back(column.options);
}

Batch BatchImporter::read(const arrow::RecordBatch& batch) {
  Batch rows{.rows = static_cast<std::size_t>(batch.num_rows())};
  for (int index = 0; index < std::ssize(chosen_); ++index) {
    rows.columns.push_back(read_column(chosen_[index], [&] { return importers_[index].read(batch.column(index)); }));
  }
  return rows;
}

}  // namespace ovate
