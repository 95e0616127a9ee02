#include "base/parallel.h"
#include "base/strings.h"
#include "column/sort.h"
#include "segment/columns/automatic_column.h"
#include "segment/columns/nested_values.h"
#include "segment/columns/string_column.h"
#include "segment/encoding/blobs.h"
#include "segment/encoding/dictionary.h"
#include "segment/encoding/ids.h"
#include "segment/encoding/numbers.h"
#include "segment/encoding/smile.h"

namespace ovate::encoding {
namespace {

using Kind = ColumnType::Kind;
using IdSpan = std::span<const std::uint32_t>;

/// Ids that count only those in use.
struct LocalIds {
  Buffer<std::uint32_t> ids;
  Buffer<std::uint32_t> in_use = close_gaps(ids, ids.empty() ? 0 : least_and_greatest(ids).second + 1);
};

/// The value of each id, or 0 for null.
template <class T>
Buffer<T> numbers_of(IdSpan ids, const Buffer<T>& dictionary, std::size_t first_id) {
  Buffer<T> numbers(ids.size());
  std::ranges::transform(ids, numbers.begin(),
                         [&](std::uint32_t id) { return id == 0 ? 0 : dictionary[id - first_id]; });
  return numbers;
}

/// The ids that occur in arrays, and for each the rows whose array holds it.
struct ItemIndex {
  ByteWriter items;
  ByteWriter bitmaps;
};

ItemIndex index_items(const NestedValues& values, IdSpan ids, BitmapKind kind) {
  Buffer<std::uint32_t> items, offsets = {0};
  for (const std::uint32_t id : ids) {
    if (id >= values.first_array_id()) {
      const std::string_view array = values.arrays[id - values.first_array_id()];
      array.copy(reinterpret_cast<char*>(items.extend(array.size() / 4)), array.size());
    }
    offsets.push_back(items.size());
  }
  const LocalIds local{std::move(items)};
  return {write_number_dictionary(bytes_of(local.in_use), 4),
          write_bitmap_index(local.ids, offsets, local.in_use.size(), kind, false)};
}

class AutomaticWriter {
 public:
  explicit AutomaticWriter(const ColumnOutput& output) : output_(output), spec_(output.spec) {
    if (const auto& type = output.schema.type; type && type->kind < Kind::Json) cast_ = TypeSet::of(type->kind);
  }

  void write(const Column& column) {
    std::visit(Overloaded{[&](const StringColumn& strings) {
                            strings.is_multi_value() ? write_values(values_of(column)) : write_strings(strings);
                          },
                          [&](const ValueColumn& mixed) { write_values(mixed.values); },
                          [&](const NullColumn& nulls) { write_root({}, {}, Buffer<std::uint32_t>(nulls.rows, 0)); },
                          [&](const auto& numbers) { write_typed(numbers); }},
               column);
  }

 private:
  void add(std::string_view suffix, const ByteWriter& part) const {
    output_.smoosh.add(output_.part_name(suffix), part);
  }

  void write_main(const ColumnType& type, bool has_nulls, bool is_variant = false, ByteWriter more = {}) const {
    Value format = output_.format("nestedCommonFormat");
    format.set("logicalType", type.signature());
    format.set("hasNulls", has_nulls);
    format.set("isVariantType", is_variant);
    format.set("enforceLogicalType", cast_.has_value());
    ByteWriter body;
    body.byte(0);
    body.vbyte(output_.schema.name.size());
    body.copy(output_.schema.name);
    body.adopt(std::move(more));
    output_.write("COMPLEX", std::move(format), std::move(body));
  }

  /// Ends a column that has one id for each row.
  void write_ids_and_main(TypeSet types, IdSpan ids, std::size_t cardinality) const {
    if (types != cast_.value_or(types))
      fail("column {} holds {}, which was not cast to {}", quoted_excerpt(output_.schema.name),
           types.common().signature(), cast_->common().signature());
    // Druid reads these ids only from blocks.
    add("__encodedColumn",
        write_ids(ids, cardinality,
                  is_flat(spec_.dimension_compression) ? Compression::Lz4 : spec_.dimension_compression));
    add("__valueIndexes", write_bitmap_index(ids, cardinality, spec_.bitmap));
    ByteWriter more;
    if (!types.is_single()) more.byte(types.bits());
    write_main(types.common(), !ids.empty() && least_and_greatest(ids).first == 0, !types.is_single(), std::move(more));
  }

  void write_strings(std::span<const std::string_view> strings, IdSpan ids) const {
    add("__stringDictionary", write_string_dictionary(strings, true, spec_));
    write_ids_and_main(TypeSet::of(Kind::String), ids, strings.size() + 1);
  }

  void write_strings(const StringColumn& column) {
    if (!column.table->sorted) return write_strings(with_sorted_table(column));
    const auto strings = strings_of(*column.table);
    strings.empty() ? write(NullColumn{column.rows()}) : write_strings(strings, ids_after_null(column));
  }

  template <class T>
  void write_ranked(std::span<const T> numbers, const Buffer<T>& dictionary, IdSpan ids) const {
    constexpr bool kIsLong = std::is_integral_v<T>;
    add(kIsLong ? "__longDictionary" : "__doubleDictionary",
        write_number_dictionary(bytes_of(dictionary), sizeof(T), true));
    add(kIsLong ? "__longColumn" : "__doubleColumn",
        write_numbers(numbers, spec_.dimension_compression, spec_.long_encoding));
    write_ids_and_main(TypeSet::of(kIsLong ? Kind::Long : Kind::Double), ids, dictionary.size() + 1);
  }

  /// Booleans are stored as longs, and floats as doubles.
  template <class T>
    requires(sizeof(T) < 8)
  void write_typed(const NumberColumn<T>& narrow) {
    using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    NumberColumn<Wide> wide{Buffer<Wide>(narrow.values.size()), narrow.nulls};
    std::ranges::copy(narrow.values, wide.values.begin());
    write_typed(wide);
  }

  template <class T>
  void write_typed(const NumberColumn<T>& column) {
    Buffer<T> present;
    for (std::size_t row = 0; row < column.nulls.size(); ++row)
      if (column.nulls[row] == 0) present.push_back(column.values[row]);
    auto [dictionary, ids] = rank_numbers(column.nulls.empty() ? column.values : present);
    if (dictionary.empty()) return write(NullColumn{column.values.size()});
    for (std::uint32_t& id : ids) ++id;
    // Spreads the ids over their rows, from the back so as to overwrite none.
    std::size_t next = ids.size();
    ids.resize(column.values.size());
    for (std::size_t row = column.nulls.size(); row-- > 0;) ids[row] = column.nulls[row] != 0 ? 0 : ids[--next];
    write_ranked<T>(column.values, dictionary, ids);
  }

  void write_values(std::span<const Value> rows) const {
    const NestedValues values = NestedValues::of(rows);
    if (values.has_objects || values.fields.size() > 1 ||
        (!values.fields.empty() && values.fields[0].path != kRootPath))
      return write_nested(values, rows);
    if (values.fields.empty()) return write_root(values, {}, Buffer<std::uint32_t>(rows.size(), 0));
    const NestedField& root = values.fields[0];
    const bool has_only_untyped_arrays = values.first_array_id() == 1 && cast_ && cast_->common().is_array();
    write_root(values, has_only_untyped_arrays ? *cast_ : root.types, root.ids_of_all(rows.size()));
  }

  /// A column of scalars and arrays of scalars.
  void write_root(const NestedValues& values, TypeSet types, IdSpan ids) const {
    if (types == TypeSet()) types = cast_.value_or(TypeSet::of(Kind::String));
    if (types == TypeSet::of(Kind::String)) return write_strings(values.strings, ids);
    if (types == TypeSet::of(Kind::Long))
      return write_ranked<std::int64_t>(numbers_of(ids, values.longs, 1), values.longs, ids);
    if (types == TypeSet::of(Kind::Double))
      return write_ranked<double>(numbers_of(ids, values.doubles, 1), values.doubles, ids);
    write_dictionaries(values);
    const ItemIndex index = index_items(values, ids, spec_.bitmap);
    add("__arrayElementDictionary", index.items);
    add("__arrayElementIndexes", index.bitmaps);
    write_ids_and_main(types, ids, values.cardinality());
  }

  void write_dictionaries(const NestedValues& values) const {
    add("__stringDictionary", write_string_dictionary(values.strings, true, spec_));
    add("__longDictionary", write_number_dictionary(bytes_of(values.longs), 8));
    add("__doubleDictionary", write_number_dictionary(bytes_of(values.doubles), 8));
    add("__arrayDictionary", write_front_coded(values.arrays, false, {.unit_bytes = 4}));
  }

  void write_nested(const NestedValues& values, std::span<const Value> rows) const {
    if (cast_)
      fail("column {} holds nested data, which was not cast to {}", quoted_excerpt(output_.schema.name),
           cast_->common().signature());
    write_dictionaries(values);
    const bool has_nulls = write_raw(rows);
    parallel_for(values.fields.size(), [&](std::size_t field) {
      add(text("__field_{}", field), encode_field(values, values.fields[field], rows.size()));
    });
    std::vector<std::string_view> paths;
    for (const NestedField& field : values.fields) paths.emplace_back(field.path);
    ByteWriter listing = write_indexed(paths);
    for (const NestedField& field : values.fields) listing.byte(field.types.bits());
    write_main({Kind::Json}, has_nulls, false, std::move(listing));
  }

  /// Returns whether any row is null.
  bool write_raw(std::span<const Value> rows) const {
    BlobList blobs;
    Buffer<std::uint8_t> nulls;
    for (const Value& row : rows) {
      if (!row.is_null()) append_smile(row, blobs.bytes);
      blobs.end_blob();
      nulls.push_back(row.is_null() ? 1 : 0);
    }
    write_blobs(output_.smoosh, output_.part_name("__raw"), blobs, spec_.json_compression);
    const ByteWriter null_bitmap = write_null_bitmap(nulls, spec_.bitmap);
    if (null_bitmap.size() > 0) add("__nullIndex", null_bitmap);
    return null_bitmap.size() > 0;
  }

  ByteWriter encode_field(const NestedValues& values, const NestedField& field, std::size_t rows) const {
    const Compression compression = spec_.dimension_compression;
    const Buffer<std::uint32_t> ids = field.ids_of_all(rows);
    const LocalIds local{Buffer<std::uint32_t>(ids)};
    ByteWriter longs, doubles, out;
    if (field.types == TypeSet::of(Kind::Long))
      longs = write_numbers(numbers_of(ids, values.longs, values.first_long_id()), compression, spec_.long_encoding);
    if (field.types == TypeSet::of(Kind::Double))
      doubles =
          write_numbers(numbers_of(ids, values.doubles, values.first_double_id()), compression, spec_.long_encoding);
    out.byte(is_flat(compression) ? 0 : 2);
    out.big32(0);
    out.adopt(write_number_dictionary(bytes_of(local.in_use), 4));
    out.native<std::uint32_t>(longs.size());
    out.native<std::uint32_t>(doubles.size());
    out.adopt(std::move(longs));
    out.adopt(std::move(doubles));
    out.adopt(write_ids(local.ids, local.in_use.size(), compression));
    out.adopt(write_bitmap_index(local.ids, local.in_use.size(), spec_.bitmap));
    if (field.types.is_single() && field.types.common().is_array()) {
      ItemIndex index = index_items(values, ids, spec_.bitmap);
      out.adopt(std::move(index.items));
      out.adopt(std::move(index.bitmaps));
    }
    return out;
  }

  const ColumnOutput& output_;
  const IndexSpec& spec_;
  /// The type to which the values have been cast, if any.
  std::optional<TypeSet> cast_;
};

}  // namespace

void write_automatic_column(const ColumnOutput& output, const Column& column) { AutomaticWriter(output).write(column); }

}  // namespace ovate::encoding
