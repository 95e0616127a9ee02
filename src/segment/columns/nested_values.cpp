#include "segment/columns/nested_values.h"

#include <absl/container/flat_hash_map.h>

#include "base/path_text.h"
#include "base/strings.h"
#include "column/array_types.h"
#include "column/convert.h"
#include "column/gather.h"
#include "column/sort.h"
#include "segment/encoding/bytes.h"
#include "segment/segment_writer.h"

namespace ovate::encoding {
namespace {

using Kind = ColumnType::Kind;

enum TypeBit : std::uint8_t {
  kString = 1,
  kLong = 4,
  kDouble = 8,
  kStringArray = 16,
  kLongArray = 32,
  kDoubleArray = 64
};

/// Until the dictionaries are sorted, an id is the number of its pool and its place there. Null is the first string.
enum Pool : std::uint32_t { kStrings, kLongs, kDoubles, kArrays };
constexpr int kPoolShift = 30;

std::uint32_t pooled_id(Pool pool, std::size_t place) {
  if (place >> kPoolShift != 0) throw ColumnTooLarge("a nested column has too many values for one segment");
  return pool << kPoolShift | static_cast<std::uint32_t>(place);
}

Kind scalar_kind(const Value& value) {
  return value.is_double() ? Kind::Double : value.is_long() || value.is_bool() ? Kind::Long : Kind::String;
}

std::int64_t long_of(const Value& value) { return value.is_bool() ? std::int64_t{value.as_bool()} : value.as_long(); }

class Collector {
 public:
  void add_row(const Value& value, std::uint32_t row) {
    row_ = row;
    add(value);
  }

  NestedValues finish() && {
    sort_scalars();
    sort_arrays();
    for (const std::size_t field : with_untyped_arrays_) result_.fields[field].types.add_untyped_array();
    for (NestedField& field : result_.fields)
      for (std::uint32_t& id : field.ids) id = final_id(id);
    std::ranges::sort(result_.fields,
                      [](const auto& left, const auto& right) { return compare_as_java(left.path, right.path) < 0; });
    return std::move(result_);
  }

 private:
  void add(const Value& value) {
    const std::size_t path_size = path_.size();
    if (value.is_object()) {
      result_.has_objects = true;
      for (const auto& [key, member] : value.as_object()) {
        append_key(path_, key);
        add(member);
        path_.resize(path_size);
      }
    } else if (!value.is_array()) {
      if (!value.is_null()) add_to_field(add_scalar(value, scalar_kind(value)), TypeSet::of(scalar_kind(value)));
    } else if (const auto& items = value.as_array();
               std::ranges::none_of(items, [](const Value& item) { return item.is_array() || item.is_object(); })) {
      add_array(items);
    } else {
      for (std::int64_t position = 0; position < std::ssize(items); ++position) {
        append_position(path_, position);
        add(items[position]);
        path_.resize(path_size);
      }
    }
  }

  /// Every item takes the narrowest type that holds them all.
  void add_array(const Value::Array& items) {
    TypeSet types;
    for (const Value& item : items)
      if (!item.is_null()) types.add(TypeSet::of(scalar_kind(item)));
    const Kind kind = types.common().kind;
    for (const Value& item : items) items_.push_back(item.is_null() ? 0 : add_scalar(item, kind));
    const std::uint32_t id = pooled_id(kArrays, item_offsets_.size() - 1);
    item_offsets_.push_back(items_.size());
    const std::size_t field = add_to_field(id, types == TypeSet() ? types : TypeSet::of(array_type(kind)));
    if (types == TypeSet()) with_untyped_arrays_.push_back(field);
  }

  std::uint32_t add_scalar(const Value& value, Kind kind) {
    if (kind == Kind::Long) {
      longs_.push_back(long_of(value));
      return pooled_id(kLongs, longs_.size() - 1);
    }
    if (kind == Kind::Double) {
      doubles_.push_back(value.is_double() ? value.as_double() : static_cast<double>(long_of(value)));
      return pooled_id(kDoubles, doubles_.size() - 1);
    }
    strings_.push_back(value.is_string() ? value.as_string() : result_.arena.copy(java_text(value)));
    return pooled_id(kStrings, strings_.size() - 1);
  }

  std::size_t add_to_field(std::uint32_t id, TypeSet types) {
    const auto [place, is_new] = field_numbers_.try_emplace(path_, result_.fields.size());
    if (is_new) result_.fields.push_back({.path = path_});
    NestedField& field = result_.fields[place->second];
    field.types.add(types);
    field.rows.push_back(row_);
    field.ids.push_back(id);
    return place->second;
  }

  void sort_scalars() {
    auto strings = rank_strings(strings_);
    result_.strings.append(std::span(strings.distinct).subspan(1));
    ranks_[kStrings] = std::move(strings.ranks);
    auto longs = rank_numbers(longs_);
    result_.longs = std::move(longs.distinct);
    ranks_[kLongs] = std::move(longs.ranks);
    auto doubles = rank_numbers(doubles_);
    result_.doubles = std::move(doubles.distinct);
    ranks_[kDoubles] = std::move(doubles.ranks);
    first_ids_ = {0, result_.first_long_id(), result_.first_double_id(), result_.first_array_id()};
  }

  void sort_arrays() {
    for (std::uint32_t& id : items_) id = final_id(id);
    const auto items_of = [&](std::uint32_t array) {
      return std::span(items_.data() + item_offsets_[array], items_.data() + item_offsets_[array + 1]);
    };
    Buffer<std::uint32_t> order = row_numbers(item_offsets_.size() - 1);
    std::ranges::sort(order, std::ranges::lexicographical_compare, items_of);
    ranks_[kArrays].resize(order.size());
    for (const std::uint32_t array : order) {
      const std::string_view bytes = bytes_of(items_of(array));
      if (result_.arrays.empty() || result_.arrays.back() != bytes) result_.arrays.push_back(result_.arena.copy(bytes));
      ranks_[kArrays][array] = result_.arrays.size() - 1;
    }
  }

  std::uint32_t final_id(std::uint32_t pooled) const {
    const std::uint32_t pool = pooled >> kPoolShift;
    return first_ids_[pool] + ranks_[pool][pooled % (1U << kPoolShift)];
  }

  NestedValues result_;
  std::uint32_t row_ = 0;
  std::string path_{kRootPath};
  absl::flat_hash_map<std::string, std::size_t> field_numbers_;
  Buffer<std::size_t> with_untyped_arrays_;

  Buffer<std::string_view> strings_ = {std::string_view()};
  Buffer<std::int64_t> longs_;
  Buffer<double> doubles_;
  Buffer<std::uint32_t> items_;
  Buffer<std::size_t> item_offsets_ = {0};
  std::array<Buffer<std::uint32_t>, 4> ranks_;
  std::array<std::size_t, 4> first_ids_{};
};

}  // namespace

TypeSet TypeSet::of(Kind kind) {
  switch (kind) {
    case Kind::Long:
      return TypeSet(kLong);
    case Kind::Float:
    case Kind::Double:
      return TypeSet(kDouble);
    case Kind::LongArray:
      return TypeSet(kLongArray);
    case Kind::DoubleArray:
      return TypeSet(kDoubleArray);
    case Kind::StringArray:
      return TypeSet(kStringArray);
    default:
      return TypeSet(kString);
  }
}

ColumnType TypeSet::common() const {
  const Kind scalar = (bits_ & (kString | kStringArray)) != 0   ? Kind::String
                      : (bits_ & (kDouble | kDoubleArray)) != 0 ? Kind::Double
                                                                : Kind::Long;
  return {bits_ >= kStringArray ? array_type(scalar) : scalar};
}

void TypeSet::add_untyped_array() {
  if (!common().is_array()) add(of(array_type(common().kind)));
}

Buffer<std::uint32_t> NestedField::ids_of_all(std::size_t row_count) const {
  Buffer<std::uint32_t> all(row_count, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) all[rows[i]] = ids[i];
  return all;
}

NestedValues NestedValues::of(std::span<const Value> values) {
  Collector collector;
  for (std::uint32_t row = 0; row < values.size(); ++row) collector.add_row(values[row], row);
  return std::move(collector).finish();
}

}  // namespace ovate::encoding
