#include <algorithm>

#include "base/json.h"
#include "typed_formats/avro/avro_codec.h"
#include "typed_formats/avro/avro_values.h"
#include "typed_formats/readers.h"

// A container file is:
//
//     "Obj" 1 | map of metadata, with avro.schema and avro.codec | 16-byte marker
//     then for each block:  rows | size | that many compressed bytes | the marker

namespace ovate {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr std::size_t kMarkerBytes = 16;
constexpr std::size_t kNumberAndMarkerBytes = 10 + kMarkerBytes;
constexpr std::size_t kMaxBatchBytes = std::size_t{1} << 20;

/// Reads a file from start to end, far enough ahead to keep requests few.
class ForwardReader {
 public:
  explicit ForwardReader(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)) {}

  std::uint64_t position() const { return position_; }
  bool at_end() const { return position_ == file_->size(); }

  std::int64_t read_long() {
    AvroCursor cursor(peek(std::min<std::uint64_t>(kNumberAndMarkerBytes, file_->size() - position_)));
    if (cursor.bytes_left() < kMarkerBytes) fail("it is cut short");
    const std::size_t before = cursor.bytes_left();
    const std::int64_t number = cursor.read_long();
    position_ += before - cursor.bytes_left();
    return number;
  }

  /// Valid until the next call.
  std::string_view take(std::uint64_t count) {
    const std::string_view bytes = peek(count);
    position_ += count;
    return bytes;
  }

  std::string_view read_bytes() { return take(static_cast<std::uint64_t>(read_long())); }

 private:
  std::string_view peek(std::uint64_t count) {
    if (count > file_->size() - position_) fail("it is cut short");
    if (count > kMaxAvroBlockBytes) fail("a block is over {} MiB long", kMaxAvroBlockBytes >> 20);
    if (position_ + count > window_start_ + window_.size()) {
      const std::uint64_t ahead = file_->is_remote() ? 16 << 20 : 256 << 10;
      window_start_ = position_;
      window_.resize(std::min(count + ahead, file_->size() - position_));
      file_->read_at(position_, window_);
    }
    return {window_.data() + (position_ - window_start_), count};
  }

  std::shared_ptr<const ReadableFile> file_;
  std::uint64_t position_ = 0;
  std::uint64_t window_start_ = 0;
  Buffer<char> window_;
};

std::string_view correction_for(const AvroType& type) {
  if (type.decimal_scale) return "decimals are read as numbers, where Druid takes their bytes";
  if (type.time_unit.value_or(TimeUnit::Milli) == TimeUnit::Milli) return {};
  return "dates and times are read as milliseconds, where Druid takes the bare number";
}

class AvroFile : public TableFile {
 public:
  AvroFile(const std::shared_ptr<const ReadableFile>& file, const InputFormat& format)
      : format_(format), reader_(file) {
    if (file->size() < kMagic.size() || reader_.take(kMagic.size()) != kMagic) fail("it is no Avro container file");
    read_header();
    if (!format.avro_reader_schema.is_null())
      root_ = &schemas_.resolve(*root_, schemas_.parse(format.avro_reader_schema));
    if (root_->kind != AvroType::Kind::Record) fail("its rows are not records");
  }

  std::vector<DeclaredColumn> columns() const override {
    std::vector<DeclaredColumn> columns;
    for (const AvroType::Field& field : root_->fields) {
      if (!field.is_wanted) continue;
      DeclaredColumn& column = columns.emplace_back(field.name);
      if (field.type == nullptr) continue;
      const AvroType& type = without_null(*field.type);
      column = {field.name, column_type_of(type), type.time_unit.has_value(), correction_for(type)};
    }
    return columns;
  }

  void choose(std::vector<ChosenColumn> chosen) override {
    chosen_ = std::move(chosen);
    std::size_t column = 0;
    for (const AvroType::Field& field : root_->fields) {
      const bool is_chosen = field.is_wanted && std::ranges::binary_search(chosen_, column++, {}, &ChosenColumn::index);
      steps_.push_back({&field, is_chosen, is_chosen && format_.extract_unions_by_type && is_on_a_path(field.name)});
    }
  }

  std::unique_ptr<TablePart> next_part() override {
    if (reader_.at_end()) return nullptr;
    auto part = std::make_unique<Blocks>(*this);
    const std::uint64_t start = reader_.position();
    while (!reader_.at_end() && reader_.position() - start < kMaxBatchBytes && part->rows < 4 * kBinaryBatchRows) {
      const std::int64_t rows = reader_.read_long();
      if (rows < 0 || rows > std::int64_t{1} << 32) fail("a block declares {} rows", rows);
      part->add(rows, reader_.read_bytes());
      if (reader_.take(kMarkerBytes) != marker_) fail("it is damaged before byte {}", reader_.position());
    }
    part->bytes = reader_.position() - start;
    return part;
  }

 private:
  struct Step {
    const AvroType::Field* field;
    bool is_chosen;
    bool unions_by_type;
  };

  class Blocks : public TablePart {
   public:
    explicit Blocks(const AvroFile& file) : file_(file) {}

    void add(std::uint64_t block_rows, std::string_view stored) {
      waiting_.push_back({block_rows, Buffer<char>(stored)});
      rows += block_rows;
    }

    std::optional<Batch> next() override {
      if (waiting_.empty() && rows_left_ == 0) return std::nullopt;
      if (expanded_.size() > 1) expanded_.erase(expanded_.begin(), expanded_.end() - 1);
      std::vector<AvroColumnBuilder> builders = file_.make_builders();
      Batch batch;
      for (std::size_t expanded_bytes = 0; batch.rows < kBinaryBatchRows;) {
        if (rows_left_ > 0) {
          file_.read_row(cursor_, builders);
          ++batch.rows;
          --rows_left_;
        } else if (!waiting_.empty() && expanded_bytes < kMaxBatchBytes) {
          expanded_bytes += open_block();
        } else {
          break;
        }
        if (rows_left_ == 0 && cursor_.bytes_left() > 0) fail("a block has bytes left over after its rows");
      }
      for (const ChosenColumn& chosen : file_.chosen_) {
        batch.columns.push_back(
            read_column(chosen, [&] { return std::move(builders[batch.columns.size()]).finish(); }));
      }
      return batch;
    }

   private:
    struct Block {
      std::uint64_t rows;
      Buffer<char> stored;
    };

    std::size_t open_block() {
      const Block& block = waiting_.front();
      Buffer<char>& bytes = expanded_.emplace_back();
      expand_avro_block(file_.codec_, {block.stored.data(), block.stored.size()}, bytes);
      cursor_ = AvroCursor({bytes.data(), bytes.size()});
      cursor_.spend(block.rows * std::max<std::size_t>(1, file_.steps_.size()));
      rows_left_ = block.rows;
      waiting_.pop_front();
      return bytes.capacity();
    }

    const AvroFile& file_;
    std::deque<Block> waiting_;
    /// The blocks that the latest batch's strings lie in.
    std::vector<Buffer<char>> expanded_;
    AvroCursor cursor_;
    std::uint64_t rows_left_ = 0;
  };

  void read_header() {
    while (std::int64_t count = reader_.read_long()) {
      if (count < 0) reader_.read_long();
      for (; count != 0; count += count < 0 ? 1 : -1) {
        const std::string key(reader_.read_bytes());
        const std::string_view value = reader_.read_bytes();
        if (key == "avro.codec") codec_ = value;
        if (key == "avro.schema") read_schema(value);
      }
    }
    marker_ = reader_.take(kMarkerBytes);
    if (root_ == nullptr) fail("it has no schema");
  }

  void read_schema(std::string_view json) {
    try {
      root_ = &schemas_.parse(parse_json(json));
    } catch (const BadRequest& error) {
      fail("its schema is malformed: {}", error.what());
    }
  }

  /// Druid applies extractUnionsByType only to what a flattenSpec's paths go through.
  bool is_on_a_path(const std::string& name) const {
    return std::ranges::any_of(format_.flatten.fields, [&](const FlattenField& field) {
      return field.kind == FlattenField::Kind::Path && field.expression.find(name) != std::string::npos;
    });
  }

  std::vector<AvroColumnBuilder> make_builders() const {
    std::vector<AvroColumnBuilder> builders;
    for (const Step& step : steps_) {
      if (!step.is_chosen) continue;
      builders.emplace_back(*step.field, AvroCursor::Reading{chosen_[builders.size()].options, step.unions_by_type});
    }
    return builders;
  }

  void read_row(AvroCursor& cursor, std::vector<AvroColumnBuilder>& builders) const {
    AvroColumnBuilder* builder = builders.data();
    for (const Step& step : steps_) {
      if (step.is_chosen) {
        builder++->read(cursor);
      } else if (step.field->type != nullptr) {
        cursor.skip(*step.field->type);
      }
    }
  }

  InputFormat format_;
  ForwardReader reader_;
  AvroSchemas schemas_;
  const AvroType* root_ = nullptr;
  std::string codec_ = "null";
  std::string marker_;
  std::vector<ChosenColumn> chosen_;
  std::vector<Step> steps_;
};

}  // namespace

std::unique_ptr<TableFile> open_avro(const std::shared_ptr<const ReadableFile>& file, const InputFormat& format) {
  return std::make_unique<AvroFile>(file, format);
}

}  // namespace ovate
