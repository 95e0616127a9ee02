#include "segment/columns/string_column.h"

#include "segment/encoding/dictionary.h"
#include "segment/encoding/ids.h"

namespace ovate::encoding {
namespace {

enum Version : std::uint8_t { kFlatSingle, kFlatMulti, kCompressed, kFlatWithFlags };
enum Flag : std::uint32_t { kMultiValue = 1, kMultiValueV3 = 2, kNoIndex = 4 };

using IdSpan = std::span<const std::uint32_t>;

/// Rows as they are stored. `offsets` is empty if each has one id.
struct StoredRows {
  IdSpan ids;
  IdSpan offsets;
};

void write_rows(const ColumnOutput& output, std::span<const std::string_view> strings, bool has_null,
                const StoredRows& rows) {
  const Compression compression = output.spec.dimension_compression;
  const bool multi_value = !rows.offsets.empty(), flat = is_flat(compression), has_index = output.schema.bitmap_index;
  const std::size_t cardinality = strings.size() + (has_null ? 1 : 0);
  ByteWriter body;
  if (flat && has_index) {
    body.byte(multi_value ? kFlatMulti : kFlatSingle);
  } else {
    body.byte(flat ? kFlatWithFlags : kCompressed);
    body.big32((multi_value ? (flat ? kMultiValue : kMultiValueV3) : 0U) | (has_index ? 0U : kNoIndex));
  }
  body.adopt(write_string_dictionary(strings, has_null, output.spec));
  body.adopt(multi_value ? write_id_lists(rows.ids, rows.offsets, cardinality, compression)
                         : write_ids(rows.ids, cardinality, compression));
  if (has_index) {
    body.adopt(multi_value ? write_bitmap_index(rows.ids, rows.offsets, cardinality, output.spec.bitmap, true)
                           : write_bitmap_index(rows.ids, cardinality, output.spec.bitmap));
  }
  output.write("STRING", output.format("stringDictionary"), std::move(body), multi_value);
}

void write_lists(const ColumnOutput& output, const StringColumn& column) {
  const auto strings = strings_of(*column.table);
  bool has_empty_rows = false, has_long_rows = false;
  for (std::size_t row = 0; row < column.rows(); ++row) {
    has_empty_rows |= column.ids_of(row).empty();
    has_long_rows |= column.ids_of(row).size() > 1;
  }
  if (!has_empty_rows) {
    const bool has_null = strings.size() < column.table->entries.size();
    return write_rows(output, strings, has_null, {column.ids, has_long_rows ? IdSpan(column.offsets) : IdSpan()});
  }
  const Buffer<std::uint32_t> ids = ids_after_null(column);
  if (has_long_rows) return write_rows(output, strings, true, {ids, column.offsets});
  Buffer<std::uint32_t> one_each(column.rows());
  for (std::size_t row = 0; row < column.rows(); ++row)
    one_each[row] = column.ids_of(row).empty() ? 0 : ids[column.offsets[row]];
  write_rows(output, strings, true, {one_each});
}

class StringDecoder final : public ColumnDecoder {
 public:
  /// The readers may all be the same one. `bitmaps` may be null.
  StringDecoder(const ColumnInput& input, ByteReader& dictionary, ByteReader& ids, ByteReader* bitmaps,
                bool multi_value)
      : dictionary_(dictionary, input.smoosh, input.owner), bitmap_kind_(input.bitmap()) {
    cardinality = dictionary_.size();
    if (multi_value) {
      set_rows(input, lists_.emplace(ids, input.smoosh, dictionary_.size()).rows());
    } else {
      ids_ = Ids(ids, input.smoosh, dictionary_.size());
      set_rows(input, ids_.size());
    }
    if (bitmaps != nullptr) {
      bitmaps_ = Indexed(*bitmaps, input.smoosh);
      require(bitmaps_.size() == dictionary_.size(), "the index does not fit the dictionary");
    }
    info.multi_value = multi_value;
    info.has_nulls = dictionary_.has_null();
    info.has_index = bitmaps != nullptr;
  }

  Column read(std::size_t begin, std::size_t end) const override {
    StringColumn column{.table = dictionary_.table()};
    if (lists_) {
      lists_->read(begin, end, column.ids, column.offsets);
    } else {
      column.ids = ids_.read(begin, end);
    }
    return column;
  }
  std::shared_ptr<const StringTable> dictionary() const override { return dictionary_.table(); }
  void add_rows_of(std::uint32_t id, RowSet& found) const override {
    if (!info.has_index) return ColumnDecoder::add_rows_of(id, found);
    OVATE_CHECK(id < bitmaps_.size());
    read_bitmap(bitmaps_[id], bitmap_kind_, found);
  }
  void add_null_rows(RowSet& found) const override {
    if (dictionary_.has_null()) info.has_index ? add_rows_of(0, found) : ColumnDecoder::add_null_rows(found);
  }
  void verify() const override {
    dictionary_.verify();
    if (info.has_index) verify_bitmaps(bitmaps_, dictionary_.size(), bitmap_kind_, rows);
  }
  std::string describe() const override {
    return text("{}, {}", dictionary_.describe(), lists_ ? lists_->describe() : ids_.describe());
  }

 private:
  StringDictionary dictionary_;
  Ids ids_;
  std::optional<IdLists> lists_;
  Indexed bitmaps_;
  BitmapKind bitmap_kind_;
};

class NullDecoder final : public ColumnDecoder {
 public:
  explicit NullDecoder(const ColumnInput& input) {
    require(input.rows.has_value(), "there are no times");
    set_rows(input, input.format["numRows"].as_long());
    const std::string& type = input.descriptor["valueType"].as_string();
    info.type = ColumnType::parse(type == "COMPLEX" || type == "ARRAY" ? "COMPLEX<json>" : type);
    info.has_nulls = info.only_nulls = info.has_index = true;
    cardinality = 1;
  }

  Column read(std::size_t begin, std::size_t end) const override { return NullColumn{end - begin}; }
  void add_null_rows(RowSet& found) const override { found.add_range(0, rows); }
  std::string describe() const override { return "only nulls"; }
};

}  // namespace

std::span<const std::string_view> strings_of(const StringTable& table) {
  OVATE_CHECK(table.sorted);
  return std::span(table.entries).subspan(!table.entries.empty() && is_null(table.entries[0]) ? 1 : 0);
}

Buffer<std::uint32_t> ids_after_null(const StringColumn& column) {
  const std::uint32_t shift = strings_of(*column.table).size() == column.table->entries.size() ? 1 : 0;
  Buffer<std::uint32_t> ids(column.ids.size());
  std::ranges::transform(column.ids, ids.begin(), [shift](std::uint32_t id) { return id + shift; });
  return ids;
}

bool write_string_column(const ColumnOutput& output, const Column& column) {
  const auto* strings = std::get_if<StringColumn>(&column);
  OVATE_CHECK(strings != nullptr || std::holds_alternative<NullColumn>(column));
  if (strings == nullptr || strings_of(*strings->table).empty()) {
    output.write("STRING",
                 Value::object({{"type", "null"},
                                {"numRows", row_count(column)},
                                {"bitmapSerdeFactory", bitmap_json(output.spec.bitmap)}}),
                 {});
    return false;
  }
  if (strings->is_multi_value()) {
    write_lists(output, *strings);
  } else {
    write_rows(output, strings_of(*strings->table), is_null(strings->table->entries[0]), {strings->ids});
  }
  return true;
}

DecoderPtr open_string_column(const ColumnInput& input) {
  ByteReader in = input.body;
  const std::uint8_t version = in.byte();
  require(version <= kFlatWithFlags, "the version of a string column is unknown");
  const std::uint32_t flags = version >= kCompressed ? in.big32() : version == kFlatMulti ? kMultiValue : 0U;
  return std::make_unique<StringDecoder>(input, in, in, (flags & kNoIndex) != 0 ? nullptr : &in,
                                         (flags & (kMultiValue | kMultiValueV3)) != 0);
}

DecoderPtr open_strings(const ColumnInput& input, ByteReader dictionary, ByteReader ids, ByteReader bitmaps) {
  return std::make_unique<StringDecoder>(input, dictionary, ids, &bitmaps, false);
}

DecoderPtr open_null_column(const ColumnInput& input) { return std::make_unique<NullDecoder>(input); }

}  // namespace ovate::encoding
