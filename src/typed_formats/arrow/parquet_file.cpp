#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include "typed_formats/arrow/arrow_status.h"
#include "typed_formats/arrow/arrow_table.h"

namespace ovate {
namespace {

/// Where a row group is too large to hold, each column is read in pieces of this size.
constexpr std::int64_t kStreamBufferBytes = std::int64_t{1} << 20;
constexpr std::int64_t kMaxLocalGroupBytes = std::int64_t{16} << 20;
/// Fetching the unwanted bytes between two columns is quicker than another request, up to about here.
constexpr std::int64_t kMaxHoleBytes = std::int64_t{512} << 10;
constexpr std::int64_t kMaxRequestBytes = std::int64_t{16} << 20;

/// A writer falls back to plain pages when a dictionary grows too large, and hashing those again would gain nothing.
bool is_all_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.type() == parquet::Type::BYTE_ARRAY && chunk.has_dictionary_page() &&
         std::ranges::none_of(chunk.encoding_stats(), [](const parquet::PageEncodingStats& pages) {
           return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
                  pages.encoding != parquet::Encoding::PLAIN_DICTIONARY &&
                  pages.encoding != parquet::Encoding::RLE_DICTIONARY;
         });
}

std::string_view correction_for(const parquet::schema::Node& node) {
  const parquet::LogicalType& type = *node.logical_type();
  if (type.is_timestamp() &&
      static_cast<const parquet::TimestampLogicalType&>(type).time_unit() == parquet::LogicalType::TimeUnit::NANOS) {
    return "nanosecond times are read as milliseconds, where Druid takes the bare number";
  }
  if (node.converted_type() == parquet::ConvertedType::UINT_64) {
    return "numbers are read as unsigned, where Druid makes those from 2^63 on negative";
  }
  return {};
}

parquet::ArrowReaderProperties arrow_properties() {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_batch_size(kBinaryBatchRows);
  properties.set_pre_buffer(false);
  // In nanoseconds, a year such as 9999 would overflow without a sign.
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MILLI);
  return properties;
}

class ParquetFile : public TableFile {
 public:
  ParquetFile(std::shared_ptr<const ReadableFile> file, const Job& job)
      : file_(std::move(file)),
        metadata_(parquet::ReadMetaData(std::make_shared<ArrowFile>(file_))),
        max_remote_group_bytes_(static_cast<std::int64_t>(job.resources.memory_bytes / job.resources.threads / 8)) {}

  std::vector<DeclaredColumn> columns() const override {
    std::shared_ptr<arrow::Schema> schema;
    check(parquet::arrow::FromParquetSchema(metadata_->schema(), arrow_properties(), metadata_->key_value_metadata(),
                                            &schema));
    std::vector<DeclaredColumn> columns = declared_columns(*schema);
    for (int index = 0; index < std::ssize(columns); ++index) {
      columns[index].correction = correction_for(*metadata_->schema()->group_node()->field(index));
    }
    return columns;
  }

  void choose(std::vector<ChosenColumn> chosen) override {
    const parquet::SchemaDescriptor& schema = *metadata_->schema();
    std::vector<bool> wanted(schema.group_node()->field_count());
    for (const ChosenColumn& column : chosen) wanted[column.index] = true;
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      if (wanted.at(schema.group_node()->FieldIndex(*schema.GetColumnRoot(leaf)))) leaves_.push_back(leaf);
    }
    chosen_ = std::move(chosen);
  }

  std::unique_ptr<TablePart> next_part() override {
    return groups_given_ < metadata_->num_row_groups() ? std::make_unique<RowGroup>(*this, groups_given_++) : nullptr;
  }

 private:
  class RowGroup : public TablePart {
   public:
    RowGroup(const ParquetFile& file, int index) : file_(file), index_(index) {
      rows = file.metadata_->RowGroup(index)->num_rows();
      bytes = file.file_->size() / file.metadata_->num_row_groups();
    }

    std::optional<Batch> next() override {
      if (!batches_) open();
      const std::shared_ptr<arrow::RecordBatch> batch = unwrap(batches_->Next());
      if (!batch) return std::nullopt;
      return importer_->read(*batch);
    }

   private:
    void open() {
      parquet::ArrowReaderProperties decoding = arrow_properties();
      const std::unique_ptr<parquet::RowGroupMetaData> group = file_.metadata_->RowGroup(index_);
      std::int64_t stored_bytes = 0;
      for (const int leaf : file_.leaves_) {
        const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group->ColumnChunk(leaf);
        stored_bytes += std::clamp<std::int64_t>(chunk->total_compressed_size(), 0, file_.file_->size());
        const bool is_top_level = file_.metadata_->schema()->GetColumnRoot(leaf)->is_primitive();
        decoding.set_read_dictionary(leaf, is_top_level && is_all_dictionary(*chunk));
      }
      reader_ =
          unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), open_pages(stored_bytes), decoding));
      batches_ = unwrap(reader_->GetRecordBatchReader({index_}, file_.leaves_));
      importer_.emplace(file_.chosen_);
    }

    std::unique_ptr<parquet::ParquetFileReader> open_pages(std::int64_t stored_bytes) const {
      const bool is_remote = file_.file_->is_remote();
      const bool fits = stored_bytes <= (is_remote ? file_.max_remote_group_bytes_ : kMaxLocalGroupBytes);
      parquet::ReaderProperties properties;
      properties.set_page_checksum_verification(true);
      properties.set_buffer_size(kStreamBufferBytes);
      if (!fits) properties.enable_buffered_stream();
      const auto source = std::make_shared<ArrowFile>(file_.file_);
      auto pages = parquet::ParquetFileReader::Open(source, properties, file_.metadata_);
      if (is_remote && fits)
        source->prefetch(unwrap(pages->GetReadRanges({index_}, file_.leaves_, kMaxHoleBytes, kMaxRequestBytes)));
      return pages;
    }

    const ParquetFile& file_;
    int index_;
    std::unique_ptr<parquet::arrow::FileReader> reader_;
    std::unique_ptr<arrow::RecordBatchReader> batches_;
    std::optional<BatchImporter> importer_;
  };

  std::shared_ptr<const ReadableFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::int64_t max_remote_group_bytes_;
  std::vector<ChosenColumn> chosen_;
  std::vector<int> leaves_;
  int groups_given_ = 0;
};

}  // namespace

std::unique_ptr<TableFile> open_parquet(std::shared_ptr<const ReadableFile> file, const Job& job) {
  return std::make_unique<ParquetFile>(std::move(file), job);
}

}  // namespace ovate
