#include "base/path_text.h"
#include "segment/columns/automatic_column.h"
#include "segment/columns/nested_values.h"
#include "segment/columns/number_column.h"
#include "segment/columns/string_column.h"
#include "segment/encoding/blobs.h"
#include "segment/encoding/dictionary.h"
#include "segment/encoding/ids.h"
#include "segment/encoding/smile.h"

namespace ovate::encoding {
namespace {

using Kind = ColumnType::Kind;

constexpr const char* kOutsideDictionary = "an id lies outside its dictionary";

template <class T, class... Arguments>
T read_part(const ColumnInput& input, std::string_view suffix, const Arguments&... arguments) {
  ByteReader in = input.part(suffix);
  return T(in, arguments...);
}

/// The four dictionaries of a column, through which its ids count.
class Dictionaries {
 public:
  explicit Dictionaries(const ColumnInput& input)
      : strings_(read_part<StringDictionary>(input, "__stringDictionary", input.smoosh, input.owner)),
        longs_(read_part<NumberDictionary<std::int64_t>>(input, "__longDictionary")),
        doubles_(read_part<NumberDictionary<double>>(input, "__doubleDictionary")),
        stored_arrays_(read_part<FrontCoded>(input, "__arrayDictionary", sizeof(std::uint32_t))) {}

  std::size_t size() const { return first_array_id() + stored_arrays_.size(); }
  const StringDictionary& strings() const { return strings_; }

  std::vector<Value> values_of(std::span<const std::uint32_t> ids) const {
    const StringTable& strings = *strings_.table();
    const BlobList& arrays = arrays_.get([&] { return load_arrays(); });
    std::vector<Value> values;
    values.reserve(ids.size());
    for (const std::uint32_t id : ids) {
      if (id < first_array_id()) {
        values.push_back(scalar(id, strings));
        continue;
      }
      require(id - first_array_id() < arrays.size(), kOutsideDictionary);
      Value::Array items;
      for (ByteReader in(arrays[id - first_array_id()]); !in.at_end();)
        items.push_back(scalar(in.native<std::uint32_t>(), strings));
      values.emplace_back(std::move(items));
    }
    return values;
  }

 private:
  std::size_t first_array_id() const { return strings_.size() + longs_.size() + doubles_.size(); }

  BlobList load_arrays() const {
    BlobList arrays;
    stored_arrays_.for_each([&](std::string_view items) {
      arrays.bytes.append(items);
      arrays.end_blob();
    });
    return arrays;
  }

  Value scalar(std::size_t id, const StringTable& strings) const {
    if (id < strings.entries.size()) return is_null(strings.entries[id]) ? Value() : Value(strings.entries[id]);
    id -= strings.entries.size();
    if (id < longs_.size()) return longs_[id];
    require(id - longs_.size() < doubles_.size(), kOutsideDictionary);
    return doubles_[id - longs_.size()];
  }

  StringDictionary strings_;
  NumberDictionary<std::int64_t> longs_;
  NumberDictionary<double> doubles_;
  FrontCoded stored_arrays_;
  Lazy<BlobList> arrays_;
};

/// Arrays, or scalars of several types, or both.
class VariantDecoder final : public ColumnDecoder {
 public:
  explicit VariantDecoder(const ColumnInput& input)
      : dictionaries_(input),
        ids_(read_part<Ids>(input, "__encodedColumn", input.smoosh, dictionaries_.size())),
        bitmaps_(read_part<Indexed>(input, "__valueIndexes", input.smoosh)),
        items_(read_part<NumberDictionary<std::uint32_t>>(input, "__arrayElementDictionary")),
        item_bitmaps_(read_part<Indexed>(input, "__arrayElementIndexes", input.smoosh)),
        bitmap_kind_(input.bitmap()) {
    set_rows(input, ids_.size());
    cardinality = dictionaries_.size();
    require(bitmaps_.size() > 0, "the index is empty");
  }

  Column read(std::size_t begin, std::size_t end) const override {
    return ValueColumn{dictionaries_.values_of(ids_.read(begin, end))};
  }
  void add_null_rows(RowSet& found) const override { read_bitmap(bitmaps_[0], bitmap_kind_, found); }
  void verify() const override {
    dictionaries_.strings().verify();
    verify_bitmaps(bitmaps_, dictionaries_.size(), bitmap_kind_, rows);
    verify_bitmaps(item_bitmaps_, items_.size(), bitmap_kind_, rows);
  }
  std::string describe() const override { return text("{}, {}", dictionaries_.strings().describe(), ids_.describe()); }

 private:
  Dictionaries dictionaries_;
  Ids ids_;
  Indexed bitmaps_;
  NumberDictionary<std::uint32_t> items_;
  Indexed item_bitmaps_;
  BitmapKind bitmap_kind_;
};

/// What lies at one path of a nested column.
struct StoredField {
  StoredField(ByteReader in, const SmooshReader& smoosh, std::size_t rows) {
    in.take(5);
    column_ids = NumberDictionary<std::uint32_t>(in);
    const std::size_t long_bytes = in.native<std::uint32_t>(), double_bytes = in.native<std::uint32_t>();
    if (long_bytes + double_bytes > 0) numbers.emplace(ByteReader(in.take(long_bytes + double_bytes)), smoosh, 8);
    are_longs = long_bytes > 0;
    ids = Ids(in, smoosh, column_ids.size());
    bitmaps = Indexed(in, smoosh);
    require(ids.size() == rows && (!numbers || numbers->size() == rows), "a field lacks rows");
  }

  /// In the column's dictionaries.
  Buffer<std::uint32_t> read_ids(std::size_t begin, std::size_t end) const {
    Buffer<std::uint32_t> found = ids.read(begin, end);
    for (std::uint32_t& id : found) id = column_ids[id];
    return found;
  }

  template <class T>
  NumberColumn<T> read_numbers(std::size_t begin, std::size_t end) const {
    NumberColumn<T> column{numbers->read<T>(begin, end)};
    if (column_ids.size() > 0 && column_ids[0] == 0)
      std::ranges::transform(ids.read(begin, end), column.nulls.extend(end - begin),
                             [](std::uint32_t id) { return id == 0; });
    return column;
  }

  NumberDictionary<std::uint32_t> column_ids;
  std::optional<Numbers> numbers;
  bool are_longs = false;
  Ids ids;
  Indexed bitmaps;
};

class NestedDecoder final : public ColumnDecoder {
 public:
  NestedDecoder(const ColumnInput& input, ByteReader listing)
      : smoosh_(input.smoosh),
        dictionaries_(input),
        raw_(Blobs::open(input.smoosh, input.part_name("__raw"), *input.rows)),
        bitmap_kind_(input.bitmap()),
        null_bitmap_(input.format["hasNulls"] == true ? input.part("__nullIndex").sized() : "") {
    rows = *input.rows;
    const Indexed paths(listing, input.smoosh);
    for (std::size_t number = 0; number < paths.size(); ++number) {
      Field& field = fields_[paths[number]];
      field.number = number;
      field.types = TypeSet(listing.byte());
    }
  }

  Column read(std::size_t begin, std::size_t end) const override {
    const BlobList blobs = raw_.read(begin, end);
    ValueColumn column{std::vector<Value>(blobs.size())};
    for (std::size_t row = 0; row < blobs.size(); ++row)
      if (!blobs[row].empty()) column.values[row] = parse_smile(blobs[row]);
    return column;
  }

  Column read_path(const NestedPath& path, std::size_t begin, std::size_t end) const override {
    const Field* field = find(path);
    const auto* position = path.empty() ? nullptr : std::get_if<std::int64_t>(&path.back());
    // An array of scalars is one value, with no field for each position.
    if (const Field* array =
            field == nullptr && position != nullptr ? find(std::span(path).first(path.size() - 1)) : nullptr)
      return items_at(read_field(*array, begin, end), *position);
    return field == nullptr ? NullColumn{end - begin} : read_field(*field, begin, end);
  }

  void add_null_rows(RowSet& found) const override { read_bitmap(null_bitmap_, bitmap_kind_, found); }

  void verify() const override {
    dictionaries_.strings().verify();
    for (const auto& [path, field] : fields_) {
      verify_bitmaps(open(field).bitmaps, open(field).column_ids.size(), bitmap_kind_, rows);
      for (std::size_t begin = 0; begin < rows; begin += kAlignedRows)
        read_field(field, begin, std::min(rows, begin + kAlignedRows));
    }
  }

  std::string describe() const override {
    return text("{} paths, {}", fields_.size(), compression_name(raw_.compression()));
  }

 private:
  struct Field {
    std::size_t number = 0;
    TypeSet types;
    Lazy<StoredField> stored;
  };

  const Field* find(std::span<const NestedPath::value_type> path) const {
    std::string spelled(kRootPath);
    for (const auto& step : path) {
      std::visit(Overloaded{[&](const std::string& key) { append_key(spelled, key); },
                            [&](std::int64_t position) { append_position(spelled, position); }},
                 step);
    }
    const auto found = fields_.find(spelled);
    return found == fields_.end() ? nullptr : &found->second;
  }

  const StoredField& open(const Field& field) const {
    return field.stored.get(
        [&] { return StoredField(smoosh_.open(text("{}.__field_{}", info.name, field.number)), smoosh_, rows); });
  }

  Column read_field(const Field& field, std::size_t begin, std::size_t end) const {
    const StoredField& stored = open(field);
    if (stored.numbers && stored.are_longs) return stored.read_numbers<std::int64_t>(begin, end);
    if (stored.numbers) return stored.read_numbers<double>(begin, end);
    Buffer<std::uint32_t> ids = stored.read_ids(begin, end);
    if (field.types != TypeSet::of(Kind::String)) return ValueColumn{dictionaries_.values_of(ids)};
    require(ids.empty() || std::ranges::max(ids) < dictionaries_.strings().size(), kOutsideDictionary);
    return StringColumn{dictionaries_.strings().table(), std::move(ids)};
  }

  const SmooshReader& smoosh_;
  Dictionaries dictionaries_;
  Blobs raw_;
  BitmapKind bitmap_kind_;
  std::string_view null_bitmap_;
  std::map<std::string_view, Field> fields_;
};

/// Longs or doubles. Only Druid needs their dictionary and ids.
class ScalarNumberDecoder final : public ColumnDecoder {
 public:
  ScalarNumberDecoder(const ColumnInput& input, Kind kind)
      : bitmaps_(read_part<Indexed>(input, "__valueIndexes", input.smoosh)),
        ids_(read_part<Ids>(input, "__encodedColumn", input.smoosh, bitmaps_.size())),
        bitmap_kind_(input.bitmap()) {
    const bool is_long = kind == Kind::Long;
    cardinality =
        1 +
        read_part<NumberDictionary<std::uint64_t>>(input, is_long ? "__longDictionary" : "__doubleDictionary").size();
    require(bitmaps_.size() == cardinality, "the index does not fit the dictionary");
    numbers_ = open_numbers(input, kind, input.part(is_long ? "__longColumn" : "__doubleColumn"), bitmaps_[0]);
    set_rows(input, ids_.size());
  }

  Column read(std::size_t begin, std::size_t end) const override { return numbers_->read(begin, end); }
  void add_null_rows(RowSet& found) const override { numbers_->add_null_rows(found); }
  void verify() const override {
    verify_bitmaps(bitmaps_, *cardinality, bitmap_kind_, rows);
    for (std::size_t begin = 0; begin < rows; begin += kAlignedRows)
      ids_.read(begin, std::min(rows, begin + kAlignedRows));
  }
  std::string describe() const override { return numbers_->describe(); }

 private:
  Indexed bitmaps_;
  Ids ids_;
  BitmapKind bitmap_kind_;
  DecoderPtr numbers_;
};

DecoderPtr open_by_type(const ColumnInput& input, const ColumnType& type) {
  ByteReader in = input.body;
  in.expect_version(0, "the nested column format");
  require(in.take(in.vbyte()) == input.name, "the column carries another name");
  if (type.is_array() || input.format["isVariantType"] == true) return std::make_unique<VariantDecoder>(input);
  if (type.kind == Kind::Long || type.kind == Kind::Double)
    return std::make_unique<ScalarNumberDecoder>(input, type.kind);
  if (type.kind == Kind::String)
    return open_strings(input, input.part("__stringDictionary"), input.part("__encodedColumn"),
                        input.part("__valueIndexes"));
  require(type.kind == Kind::Json, "the type is impossible");
  return std::make_unique<NestedDecoder>(input, in);
}

}  // namespace

DecoderPtr open_automatic_column(const ColumnInput& input) {
  const ColumnType type = ColumnType::parse(input.format["logicalType"].as_string());
  DecoderPtr decoder = open_by_type(input, type);
  decoder->info.type = type;
  decoder->info.automatic = true;
  decoder->info.has_nulls = input.format["hasNulls"] == true;
  decoder->info.has_index = type.kind != Kind::Json;
  return decoder;
}

}  // namespace ovate::encoding
