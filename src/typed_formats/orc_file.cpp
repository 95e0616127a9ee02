#include <orc/OrcFile.hh>

#include "time/interval.h"
#include "typed_formats/readers.h"

// This uses the ORC library itself: Arrow's adapter drops dictionaries, and fails on times after the year 2262.

namespace ovate {
namespace {

using Vector = orc::ColumnVectorBatch;

constexpr std::size_t kMaxTypeDepth = 100;

class OrcSource : public orc::InputStream {
 public:
  explicit OrcSource(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)) {}

  std::uint64_t getLength() const override { return file_->size(); }
  std::uint64_t getNaturalReadSize() const override { return file_->is_remote() ? 4 << 20 : 256 << 10; }
  const std::string& getName() const override { return name_; }
  void read(void* out, std::uint64_t length, std::uint64_t offset) override {
    if (file_->read_at(offset, {static_cast<char*>(out), length}) != length) fail("it is cut short");
  }

 private:
  std::shared_ptr<const ReadableFile> file_;
  std::string name_ = "the file";
};

ColumnType column_type_of(const orc::Type& type) {
  using Kind = ColumnType::Kind;
  switch (type.getKind()) {
    case orc::FLOAT:
      return {Kind::Float};
    case orc::DOUBLE:
      return {Kind::Double};
    case orc::DECIMAL:
      return decimal_type(static_cast<int>(type.getScale()));
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
    case orc::BINARY:
      return {Kind::String};
    case orc::LIST:
      return list_type(column_type_of(*type.getSubtype(0)));
    case orc::MAP:
    case orc::STRUCT:
    case orc::UNION:
      return {Kind::Json};
    default:
      return {Kind::Long};
  }
}

void check_depth(const orc::Type& type, std::size_t depth = 0) {
  if (depth > kMaxTypeDepth) fail("its types nest deeper than {} levels", kMaxTypeDepth);
  for (std::uint64_t child = 0; child < type.getSubtypeCount(); ++child)
    check_depth(*type.getSubtype(child), depth + 1);
}

/// Turns the first `rows` rows of a vector into a column, whose strings stay in the vector.
class Decoder {
 public:
  Decoder(const orc::Type& type, Vector& vector, std::size_t rows, ValueOptions options)
      : type_(type), vector_(vector), rows_(rows), options_(options) {
    if (rows > vector.capacity) fail("a list is longer than its items");
    if (vector.hasNulls)
      std::transform(vector.notNull.data(), vector.notNull.data() + rows, nulls_.extend(rows), std::logical_not());
  }

  Column decode() && {
    switch (type_.getKind()) {
      case orc::BOOLEAN:
        return numbers<std::uint8_t>(as<orc::LongVectorBatch>().data.data());
      case orc::BYTE:
      case orc::SHORT:
      case orc::INT:
      case orc::LONG:
        return longs();
      case orc::FLOAT:
        return numbers<float>(as<orc::DoubleVectorBatch>().data.data());
      case orc::DOUBLE:
        return numbers<double>(as<orc::DoubleVectorBatch>().data.data());
      case orc::DATE:
        return dates();
      case orc::TIMESTAMP:
      case orc::TIMESTAMP_INSTANT:
        return timestamps();
      case orc::DECIMAL:
        return decimals();
      case orc::STRING:
      case orc::VARCHAR:
      case orc::CHAR:
        return binary_column(strings(), {.binary_as_string = true});
      case orc::LIST:
        return lists();
      case orc::MAP:
        return maps();
      case orc::STRUCT:
        return structs();
      case orc::UNION:
        return unions();
      default:
        return binary_column(strings(), options_);
    }
  }

  /// For an encoded vector, given its dictionary and one more entry that is null.
  StringColumn look_up(std::shared_ptr<const StringTable> table) const {
    const std::size_t null_id = table->entries.size() - 1;
    const std::int64_t* indices = as<orc::EncodedStringVectorBatch>().index.data();
    StringColumn column{std::move(table), Buffer<std::uint32_t>(rows_)};
    for (std::size_t row = 0; row < rows_; ++row) {
      if (!is_null(row) && static_cast<std::size_t>(indices[row]) >= null_id)
        fail("an index lies outside its dictionary");
      column.ids[row] = static_cast<std::uint32_t>(is_null(row) ? null_id : indices[row]);
    }
    return column;
  }

 private:
  template <class T>
  T& as() const {
    return dynamic_cast<T&>(vector_);
  }

  bool is_null(std::size_t row) const { return !nulls_.empty() && nulls_[row] != 0; }

  template <class T, class Stored>
  NumberColumn<T> numbers(const Stored* stored) const {
    NumberColumn<T> column{Buffer<T>(rows_), nulls_};
    for (std::size_t row = 0; row < rows_; ++row) column.values[row] = is_null(row) ? 0 : static_cast<T>(stored[row]);
    return column;
  }

  LongColumn longs() const { return numbers<std::int64_t>(as<orc::LongVectorBatch>().data.data()); }

  Column each_row(const std::function<Value(std::size_t)>& value) const {
    std::vector<Value> values(rows_);
    for (std::size_t row = 0; row < rows_; ++row) {
      if (!is_null(row)) values[row] = value(row);
    }
    return column_of(std::move(values));
  }

  /// Druid spells an ORC date, unlike a Parquet one, as an instant.
  Column dates() const {
    LongColumn times = time_column(longs(), TimeUnit::Day);
    if (!options_.as_text) return times;
    return each_row([&](std::size_t row) { return format_instant(times.values[row]); });
  }

  LongColumn timestamps() const {
    const auto& stored = as<orc::TimestampVectorBatch>();
    LongColumn times = time_column(numbers<std::int64_t>(stored.data.data()), TimeUnit::Second);
    for (std::size_t row = 0; row < rows_; ++row) {
      if (!is_null(row)) times.values[row] += to_milliseconds(stored.nanoseconds[row] % 1'000'000'000, TimeUnit::Nano);
    }
    return times;
  }

  Column decimals() const {
    Buffer<std::uint64_t> words;
    const auto column = [&](std::size_t width, int scale) {
      return decimal_column({reinterpret_cast<const char*>(words.data()), rows_ * width}, width, nulls_, scale,
                            options_);
    };
    if (const auto* narrow = dynamic_cast<const orc::Decimal64VectorBatch*>(&vector_)) {
      std::copy_n(narrow->values.data(), rows_, words.extend(rows_));
      return column(8, narrow->scale);
    }
    const auto& wide = as<orc::Decimal128VectorBatch>();
    for (const orc::Int128& number : std::span(wide.values.data(), rows_)) {
      words.push_back(number.getLowBits());
      words.push_back(number.getHighBits());
    }
    return column(16, wide.scale);
  }

  StringColumn strings() const {
    auto& stored = as<orc::EncodedStringVectorBatch>();
    auto table = std::make_shared<StringTable>(StringTable{.entries = Buffer<std::string_view>(rows_, {})});
    for (std::size_t row = 0; row < rows_; ++row) {
      if (is_null(row)) continue;
      if (stored.isEncoded) stored.dictionary->getValueByIndex(stored.index[row], stored.data[row], stored.length[row]);
      if (stored.length[row] < 0) fail("a string has a negative length");
      table->entries[row] = stored.length[row] == 0 ? "" : std::string_view(stored.data[row], stored.length[row]);
    }
    return StringColumn::of_entries(std::move(table));
  }

  std::vector<Value> child(std::size_t index, Vector& vector, std::size_t rows, ValueOptions options) const {
    return values_of(Decoder(*type_.getSubtype(index), vector, rows, options).decode());
  }

  static std::span<Value> items_of(std::vector<Value>& items, const std::int64_t* offsets) {
    if (offsets[0] < 0 || offsets[1] < offsets[0] || offsets[1] > std::ssize(items)) fail("a list has a wrong length");
    return {items.data() + offsets[0], items.data() + offsets[1]};
  }

  Column lists() const {
    const auto& stored = as<orc::ListVectorBatch>();
    std::vector<Value> items = child(0, *stored.elements, rows_ == 0 ? 0 : stored.offsets[rows_], options_);
    return each_row([&](std::size_t row) {
      const std::span<Value> own = items_of(items, stored.offsets.data() + row);
      return Value::Array(std::make_move_iterator(own.begin()), std::make_move_iterator(own.end()));
    });
  }

  Column maps() const {
    const auto& stored = as<orc::MapVectorBatch>();
    const std::size_t count = rows_ == 0 ? 0 : stored.offsets[rows_];
    std::vector<Value> keys =
        child(0, *stored.keys, count, {.as_text = true, .binary_as_string = options_.binary_as_string});
    std::vector<Value> items = child(1, *stored.elements, count, options_.inside());
    return each_row([&](std::size_t row) {
      return map_value(items_of(keys, stored.offsets.data() + row), items_of(items, stored.offsets.data() + row));
    });
  }

  Column structs() const {
    std::vector<std::vector<Value>> members;
    for (Vector* member : as<orc::StructVectorBatch>().fields) {
      members.push_back(child(members.size(), *member, rows_, options_.inside()));
    }
    return each_row([&](std::size_t row) {
      Value::Object object;
      for (std::vector<Value>& member : members)
        object.emplace_back(type_.getFieldName(object.size()), std::move(member[row]));
      return object;
    });
  }

  Column unions() const {
    const auto& stored = as<orc::UnionVectorBatch>();
    std::vector<std::vector<Value>> branches;
    for (Vector* branch : stored.children) {
      branches.push_back(child(branches.size(), *branch, rows_ == 0 ? 0 : branch->numElements, options_));
    }
    return each_row([&](std::size_t row) { return branches.at(stored.tags[row]).at(stored.offsets[row]); });
  }

  const orc::Type& type_;
  Vector& vector_;
  std::size_t rows_;
  ValueOptions options_;
  Buffer<std::uint8_t> nulls_;
};

std::shared_ptr<const StringTable> table_of(const std::shared_ptr<orc::StringDictionary>& dictionary) {
  auto table = std::make_shared<StringTable>(StringTable{.owner = dictionary});
  const std::string_view bytes(dictionary->dictionaryBlob.data(), dictionary->dictionaryBlob.size());
  const auto& offsets = dictionary->dictionaryOffset;
  for (std::size_t id = 0; id + 1 < offsets.size(); ++id) {
    const std::string_view entry = bytes.substr(offsets[id], offsets[id + 1] - offsets[id]);
    table->entries.push_back(entry.empty() ? "" : entry);
  }
  check_utf8(table->entries);
  table->entries.push_back({});
  return table;
}

class OrcFile : public TableFile {
 public:
  explicit OrcFile(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)), reader_(open({})) {
    if (reader_->getType().getKind() != orc::STRUCT) fail("its rows are not structs");
    check_depth(reader_->getType());
  }

  std::vector<DeclaredColumn> columns() const override {
    const orc::Type& root = reader_->getType();
    std::vector<DeclaredColumn> columns;
    for (std::size_t index = 0; index < root.getSubtypeCount(); ++index) {
      const orc::TypeKind kind = root.getSubtype(index)->getKind();
      columns.push_back({root.getFieldName(index), column_type_of(*root.getSubtype(index)),
                         kind == orc::DATE || kind == orc::TIMESTAMP || kind == orc::TIMESTAMP_INSTANT});
    }
    return columns;
  }

  void choose(std::vector<ChosenColumn> chosen) override {
    chosen_ = std::move(chosen);
    tail_ = reader_->getSerializedFileTail();
  }

  std::unique_ptr<TablePart> next_part() override {
    if (stripes_given_ == reader_->getNumberOfStripes()) return nullptr;
    return std::make_unique<Stripe>(*this, *reader_->getStripe(stripes_given_++));
  }

 private:
  class Stripe : public TablePart {
   public:
    Stripe(const OrcFile& file, const orc::StripeInformation& stripe) : file_(file), offset_(stripe.getOffset()) {
      rows = stripe.getNumberOfRows();
      bytes = stripe.getLength();
    }

    std::optional<Batch> next() override {
      if (!row_reader_) open();
      if (!row_reader_->next(*vectors_)) return std::nullopt;
      Batch batch{.rows = vectors_->numElements};
      for (const ChosenColumn& chosen : file_.chosen_) {
        batch.columns.push_back(read_column(chosen, [&] { return decode(batch.columns.size()); }));
      }
      return batch;
    }

   private:
    void open() {
      std::list<std::uint64_t> fields;
      for (const ChosenColumn& chosen : file_.chosen_) fields.push_back(chosen.index);
      row_reader_ =
          file_.open(orc::ReaderOptions().setSerializedFileTail(file_.tail_))
              ->createRowReader(orc::RowReaderOptions().include(fields).range(offset_, 1).setEnableLazyDecoding(true));
      vectors_ = row_reader_->createRowBatch(kBinaryBatchRows);
      dictionaries_.resize(fields.size());
    }

    Column decode(std::size_t index) {
      Vector& vector = *dynamic_cast<orc::StructVectorBatch&>(*vectors_).fields[index];
      const orc::Type& type = *row_reader_->getSelectedType().getSubtype(index);
      Decoder decoder(type, vector, vectors_->numElements, file_.chosen_[index].options);
      if (!vector.isEncoded || type.getKind() == orc::BINARY) return std::move(decoder).decode();
      if (!dictionaries_[index])
        dictionaries_[index] = table_of(dynamic_cast<orc::EncodedStringVectorBatch&>(vector).dictionary);
      return decoder.look_up(dictionaries_[index]);
    }

    const OrcFile& file_;
    std::uint64_t offset_;
    std::unique_ptr<orc::RowReader> row_reader_;
    std::unique_ptr<Vector> vectors_;
    std::vector<std::shared_ptr<const StringTable>> dictionaries_;
  };

  std::unique_ptr<orc::Reader> open(const orc::ReaderOptions& options) const {
    return orc::createReader(std::make_unique<OrcSource>(file_), options);
  }

  std::shared_ptr<const ReadableFile> file_;
  std::unique_ptr<orc::Reader> reader_;
  std::vector<ChosenColumn> chosen_;
  /// The parsed footer, from which each stripe gets a reader of its own.
  std::string tail_;
  std::uint64_t stripes_given_ = 0;
};

}  // namespace

std::unique_ptr<TableFile> open_orc(std::shared_ptr<const ReadableFile> file) {
  return std::make_unique<OrcFile>(std::move(file));
}

}  // namespace ovate
