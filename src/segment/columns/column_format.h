#pragma once

#include "segment/encoding/bitmaps.h"
#include "segment/encoding/lazy.h"
#include "segment/encoding/smoosh.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"

// A column is the part of its name: a JSON descriptor after its be32 size, and then what the descriptor's one entry in
// "parts" calls for. It may have more parts, whose names start with "NAME.__".
namespace ovate::encoding {

/// Where a column is being written.
struct ColumnOutput {
  const ColumnSchema& schema;
  const IndexSpec& spec;
  SmooshWriter& smoosh;

  /// Writes the column's main part.
  void write(std::string_view value_type, Value format, ByteWriter body, bool multi_value = false) const;
  std::string part_name(std::string_view suffix) const { return text("{}.{}", schema.name, suffix); }
  /// The entry for "parts" of a format that has a byte order and bitmaps.
  Value format(std::string_view type) const;
};

/// Where a column is being read from.
struct ColumnInput {
  const SmooshReader& smoosh;
  /// Keeps the stored bytes alive.
  std::shared_ptr<const void> owner;
  std::string name;
  Value descriptor;
  /// The descriptor's entry in "parts".
  Value format;
  ByteReader body;
  /// Unknown for __time, which tells it.
  std::optional<std::size_t> rows;

  BitmapKind bitmap() const { return bitmap_of_json(format["bitmapSerdeFactory"]); }
  std::string part_name(std::string_view suffix) const { return text("{}.{}", name, suffix); }
  ByteReader part(std::string_view suffix) const { return smoosh.open(part_name(suffix)); }
};

/// One format of column. It works as ColumnReader says, but its errors do not name their place.
class ColumnDecoder {
 public:
  virtual ~ColumnDecoder() = default;

  virtual Column read(std::size_t begin, std::size_t end) const = 0;
  /// The default serves a column with no objects.
  virtual Column read_path(const NestedPath& path, std::size_t begin, std::size_t end) const;
  virtual std::shared_ptr<const StringTable> dictionary() const { return nullptr; }
  virtual void add_rows_of(std::uint32_t id, RowSet& rows) const;
  /// The default reads every row.
  virtual void add_null_rows(RowSet& rows) const;
  /// Checks what reading all rows would not.
  virtual void verify() const {}
  virtual std::string describe() const = 0;

  ColumnInfo info;
  std::size_t rows = 0;
  /// The size of its dictionary, if it has one.
  std::optional<std::size_t> cardinality;

 protected:
  /// Sets `rows`, and checks it against the segment's.
  void set_rows(const ColumnInput& input, std::size_t stored_rows);
};

using DecoderPtr = std::unique_ptr<ColumnDecoder>;

/// A stored bitmap of null rows, decoded on first use.
class NullRows {
 public:
  NullRows(std::string_view bitmap, BitmapKind kind) : bitmap_(bitmap), kind_(kind) {}

  bool any() const { return !bitmap_.empty(); }
  void add_to(RowSet& rows) const { read_bitmap(bitmap_, kind_, rows); }
  /// A NumberColumn's flags for some of `rows` rows.
  Buffer<std::uint8_t> flags(std::size_t rows, std::size_t begin, std::size_t end) const;

 private:
  std::string_view bitmap_;
  BitmapKind kind_;
  Lazy<RowSet> decoded_;
};

/// Decodes every bitmap of an index that must have `cardinality` of them.
void verify_bitmaps(const Indexed& bitmaps, std::size_t cardinality, BitmapKind kind, std::size_t rows);
/// The item of each row's array at a position, or null.
Column items_at(const Column& arrays, std::int64_t position);

}  // namespace ovate::encoding
