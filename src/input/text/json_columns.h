#pragma once

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "input/input.h"

namespace ovate {

/// Discovery fails past this many distinct keys.
inline constexpr std::size_t kMaxJsonFields = 20'000;

/// A key of the rows, or of an object in them, and its values in the current batch.
struct JsonField {
  /// Bits, so that those of a column can be or-ed together.
  enum Kind : std::uint8_t { kNull = 0, kBool = 1, kLong = 2, kDouble = 4, kString = 8, kNested = 16, kList = 32 };
  enum class Use : std::uint8_t { None, Discovered, Named };
  static constexpr std::size_t kMaxLeadBytes = 32;

  /// By row. They are null until the field has a value in this batch; those of an unused field point to scratch space.
  std::uint8_t* kinds = nullptr;
  std::string_view* texts = nullptr;
  /// A boolean, a long, a double's bits, an index into `nested`, or a list's start in `items` above its length.
  std::int64_t* numbers = nullptr;

  /// The field that last followed this one.
  JsonField* next = nullptr;
  /// What last stood between the comma before this field and its value, such as `"city":`, and a bit for each byte.
  std::uint32_t lead_size = 0;
  std::uint32_t lead_mask = 0;
  char lead[kMaxLeadBytes] = {};

  std::string name;
  Use use = Use::None;
  bool is_numeric = false;
  /// It is read only as a string dimension, where a list of one is that one.
  bool is_textual = false;
  /// The keys within it that are read as columns of their own.
  absl::flat_hash_map<std::string, JsonField*> members;

  Buffer<std::uint8_t> kind_buffer;
  Buffer<std::string_view> text_buffer;
  Buffer<std::int64_t> number_buffer;
  std::vector<Value> nested;
  /// The strings and nulls of its lists.
  Buffer<std::string_view> items;
};

/// Collects the values of JSON rows, of whatever kinds, and turns them into the narrowest columns that hold them.
class JsonColumns {
 public:
  /// A named field may be a chain of keys, joined by kKeySeparator. `keeps_nulls` discovers a key by a null too.
  JsonColumns(const FieldSelection& selection, bool keeps_nulls);

  /// Where one value goes.
  struct Cell {
    JsonColumns& columns;
    JsonField& field;
    std::size_t row;

    [[gnu::always_inline]] void set_null() const {
      if (field.kinds != nullptr || columns.keeps_nulls_) set(JsonField::kNull);
    }
    [[gnu::always_inline]] void set_bool(bool value) const { set(JsonField::kBool), field.numbers[row] = value; }
    [[gnu::always_inline]] void set_long(std::int64_t value) const {
      set(JsonField::kLong), field.numbers[row] = value;
    }
    [[gnu::always_inline]] void set_double(double value) const {
      set(JsonField::kDouble), field.numbers[row] = std::bit_cast<std::int64_t>(value);
    }
    [[gnu::always_inline]] void set_string(std::string_view text) const {
      set(JsonField::kString), field.texts[row] = text;
    }
    void set_nested(Value value) const;
    /// The field's items from `first` on.
    void set_list(std::size_t first) const;

   private:
    [[gnu::always_inline]] void set(JsonField::Kind kind) const {
      if (field.kinds == nullptr) [[unlikely]]
        columns.activate(field);
      field.kinds[row] = kind;
    }
  };

  /// Stands for the row itself.
  JsonField& root() { return fields_.front(); }
  /// The top-level field with this key. Throws Error past kMaxJsonFields.
  JsonField& find(std::string_view key);
  /// Stands for all the unused keys past those that are worth remembering.
  JsonField& forgotten() { return fields_[1]; }

  Cell cell(JsonField& field) { return {*this, field, rows_}; }
  std::size_t rows() const { return rows_; }
  bool is_full() const { return rows_ == capacity_ || (rows_ > 0 && active_.size() * capacity_ > kMaxCells); }
  void keep_row() { ++rows_, kept_active_ = active_.size(); }
  void drop_row();
  /// Ends the batch. Columns are in the order of their first values.
  Batch finish(const std::shared_ptr<const void>& owner);

 private:
  static constexpr std::size_t kMaxCells = std::size_t{1} << 20;

  JsonField& add(JsonField& parent, std::string_view key);
  void set_use(JsonField& field, JsonField::Use use);
  void activate(JsonField& field);

  const bool discovers_;
  const bool discovers_strings_;
  const bool keeps_nulls_;
  std::deque<JsonField> fields_;
  JsonField scratch_;

  std::vector<JsonField*> active_;
  std::size_t kept_active_ = 0;
  std::size_t rows_ = 0;
  std::size_t capacity_;
};

}  // namespace ovate
