#include "input/text/json_columns.h"

#include <numeric>

#include "base/error.h"
#include "base/strings.h"
#include "input/flattener.h"
#include "input/text/row_parser.h"

namespace ovate {
namespace {

struct KindsSeen {
  std::uint8_t kinds = 0;
  bool has_nulls = false;
};

KindsSeen kinds_seen(std::span<const std::uint8_t> kinds) {
  std::uint64_t seen = 0;
  std::size_t row = 0;
  for (std::uint64_t word = 0; row + 8 <= kinds.size(); row += 8) {
    std::memcpy(&word, &kinds[row], 8);
    seen |= word;
  }
  for (; row < kinds.size(); ++row) seen |= kinds[row];
  for (int shift = 32; shift >= 8; shift /= 2) seen |= seen >> shift;
  return {static_cast<std::uint8_t>(seen), std::memchr(kinds.data(), JsonField::kNull, kinds.size()) != nullptr};
}

template <class T, class Convert>
NumberColumn<T> numbers_of(const JsonField& field, std::size_t rows, bool has_nulls, const Convert& convert) {
  NumberColumn<T> column{Buffer<T>(rows), Buffer<std::uint8_t>(has_nulls ? rows : 0)};
  const std::uint8_t* const kinds = field.kinds;
  const std::int64_t* const numbers = field.numbers;
  T* const values = column.values.data();
  std::uint8_t* const nulls = column.nulls.data();
  if (!has_nulls) {
    for (std::size_t row = 0; row < rows; ++row) values[row] = convert(numbers[row], kinds[row]);
    return column;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    nulls[row] = kinds[row] == JsonField::kNull;
    values[row] = convert(numbers[row] & (std::int64_t{nulls[row]} - 1), kinds[row]);
  }
  return column;
}

StringColumn strings_of(JsonField& field, std::size_t rows, bool has_nulls, const std::shared_ptr<const void>& owner) {
  const std::uint8_t* const kinds = field.kinds;
  std::string_view* const texts = field.texts;
  for (std::size_t row = 0; has_nulls && row < rows; ++row) {
    // By masking, since a branch could not be predicted.
    auto words = std::bit_cast<std::array<std::uintptr_t, 2>>(texts[row]);
    for (std::uintptr_t& word : words) word &= -std::uintptr_t{kinds[row] != JsonField::kNull};
    texts[row] = std::bit_cast<std::string_view>(words);
  }
  field.text_buffer.resize(rows);
  return StringColumn::of_entries(std::make_shared<StringTable>(
      StringTable{.entries = std::move(field.text_buffer), .padded = true, .owner = owner}));
}

struct ItemRange {
  std::uint32_t count;
  std::uint32_t first;
};

StringColumn lists_of(JsonField& field, std::size_t rows, const std::shared_ptr<const void>& owner) {
  StringColumn lists{.offsets = {0}};
  lists.ids.reserve(field.items.size() + rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (field.kinds[row] == JsonField::kList) {
      const auto range = std::bit_cast<ItemRange>(field.numbers[row]);
      std::uint32_t* ids = lists.ids.extend(range.count);
      std::iota(ids, ids + range.count, range.first);
    } else {
      lists.ids.push_back(field.items.size());
      field.items.push_back(field.kinds[row] == JsonField::kNull ? std::string_view() : field.texts[row]);
    }
    lists.offsets.push_back(lists.ids.size());
  }
  lists.table =
      std::make_shared<StringTable>(StringTable{.entries = std::move(field.items), .padded = true, .owner = owner});
  return lists;
}

Value list_of(const JsonField& field, std::size_t row) {
  const auto range = std::bit_cast<ItemRange>(field.numbers[row]);
  Value::Array items;
  items.reserve(range.count);
  for (const std::string_view item : std::span(field.items).subspan(range.first, range.count))
    items.push_back(is_null(item) ? Value() : Value(item));
  return items;
}

Value value_of(JsonField& field, std::size_t row) {
  switch (field.kinds[row]) {
    case JsonField::kBool:
      return field.numbers[row] != 0;
    case JsonField::kLong:
      return field.numbers[row];
    case JsonField::kDouble:
      return std::bit_cast<double>(field.numbers[row]);
    case JsonField::kString:
      return field.texts[row];
    case JsonField::kNested:
      return std::move(field.nested[field.numbers[row]]);
    case JsonField::kList:
      return list_of(field, row);
    default:
      return {};
  }
}

bool longs_are_exact_doubles(const JsonField& field, std::size_t rows) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 53;
  bool exact = true;
  for (std::size_t row = 0; row < rows; ++row) {
    exact &= field.kinds[row] != JsonField::kLong || (field.numbers[row] >= -kLimit && field.numbers[row] <= kLimit);
  }
  return exact;
}

Column column_of(JsonField& field, std::size_t rows, const std::shared_ptr<const void>& owner) {
  const auto [kinds, has_nulls] = kinds_seen({field.kinds, rows});
  const auto as_it_is = [](std::int64_t number, std::uint8_t) { return number; };
  if (kinds == JsonField::kNull) return NullColumn{rows};
  if (kinds == JsonField::kString) return strings_of(field, rows, has_nulls, owner);
  if (field.is_textual && (kinds & ~JsonField::kString) == JsonField::kList) return lists_of(field, rows, owner);
  if (kinds == JsonField::kBool) return numbers_of<std::uint8_t>(field, rows, has_nulls, as_it_is);
  if (kinds == JsonField::kLong) return numbers_of<std::int64_t>(field, rows, has_nulls, as_it_is);
  if (kinds == JsonField::kDouble ||
      (kinds == (JsonField::kLong | JsonField::kDouble) && field.is_numeric && longs_are_exact_doubles(field, rows))) {
    return numbers_of<double>(field, rows, has_nulls, [](std::int64_t number, std::uint8_t kind) {
      return kind == JsonField::kLong ? static_cast<double>(number) : std::bit_cast<double>(number);
    });
  }
  ValueColumn mixed;
  mixed.values.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) mixed.values.push_back(value_of(field, row));
  return mixed;
}

void deactivate(JsonField& field) {
  field.kinds = nullptr;
  field.kind_buffer = {};
  field.text_buffer = {};
  field.number_buffer = {};
  field.nested = {};
  field.items = {};
}

}  // namespace

void JsonColumns::Cell::set_nested(Value value) const {
  set(JsonField::kNested);
  field.numbers[row] = static_cast<std::int64_t>(field.nested.size());
  field.nested.push_back(std::move(value));
}

void JsonColumns::Cell::set_list(std::size_t first) const {
  if (field.use == JsonField::Use::None) return field.items.clear();
  set(JsonField::kList);
  const auto count = static_cast<std::uint32_t>(field.items.size() - first);
  field.numbers[row] = std::bit_cast<std::int64_t>(ItemRange{count, static_cast<std::uint32_t>(first)});
}

JsonColumns::JsonColumns(const FieldSelection& selection, bool keeps_nulls)
    : discovers_(selection.discover),
      discovers_strings_(selection.discover && !selection.discover_nested),
      keeps_nulls_(keeps_nulls),
      fields_(2),
      capacity_(batch_rows_for(selection.named.size())) {
  scratch_.kind_buffer.resize(kMaxBatchRows);
  scratch_.text_buffer.resize(kMaxBatchRows);
  scratch_.number_buffer.resize(kMaxBatchRows);
  set_use(forgotten(), JsonField::Use::None);
  for (const std::string& name : selection.excluded) add(root(), name);
  for (const std::string& name : selection.named) {
    JsonField* field = &root();
    for (const std::string_view key : split(name, kKeySeparator)) {
      const bool is_discovered = discovers_ && field == &root() && !field->members.contains(key);
      field = &add(*field, key);
      if (is_discovered) set_use(*field, JsonField::Use::Discovered);
    }
    field->name = name;
    set_use(*field, JsonField::Use::Named);
  }
  const auto at = [&](const std::string& name) {
    JsonField* field = &root();
    for (const std::string_view key : split(name, kKeySeparator)) field = &add(*field, key);
    return field;
  };
  for (const std::string& name : selection.numeric) at(name)->is_numeric = true;
  for (const std::string& name : selection.textual) at(name)->is_textual = true;
}

JsonField& JsonColumns::add(JsonField& parent, std::string_view key) {
  JsonField*& member = parent.members[key];
  if (member == nullptr) {
    member = &fields_.emplace_back();
    member->name = key;
    set_use(*member, JsonField::Use::None);
  }
  return *member;
}

void JsonColumns::set_use(JsonField& field, JsonField::Use use) {
  field.use = use;
  field.is_textual = use == JsonField::Use::Discovered && discovers_strings_;
  field.kinds = use == JsonField::Use::None ? scratch_.kind_buffer.data() : nullptr;
  field.texts = scratch_.text_buffer.data();
  field.numbers = scratch_.number_buffer.data();
}

JsonField& JsonColumns::find(std::string_view key) {
  if (const auto found = root().members.find(key); found != root().members.end()) return *found->second;
  if (!discovers_) return fields_.size() < kMaxJsonFields && key.size() <= 256 ? add(root(), key) : forgotten();
  if (root().members.size() >= kMaxJsonFields) {
    fail("the rows have more than {} distinct keys, which is the limit for discovering columns", kMaxJsonFields);
  }
  JsonField& field = add(root(), key);
  set_use(field, JsonField::Use::Discovered);
  return field;
}

void JsonColumns::activate(JsonField& field) {
  field.kind_buffer.resize(capacity_, JsonField::kNull);
  field.text_buffer.resize(capacity_);
  field.number_buffer.resize(capacity_);
  field.kinds = field.kind_buffer.data();
  field.texts = field.text_buffer.data();
  field.numbers = field.number_buffer.data();
  active_.push_back(&field);
}

void JsonColumns::drop_row() {
  for (; active_.size() > kept_active_; active_.pop_back()) deactivate(*active_.back());
  for (JsonField* field : active_) field->kinds[rows_] = JsonField::kNull;
}

Batch JsonColumns::finish(const std::shared_ptr<const void>& owner) {
  Batch batch{.rows = std::exchange(rows_, 0)};
  batch.columns.reserve(active_.size());
  for (JsonField* field : active_) {
    batch.columns.push_back({field->name, share(column_of(*field, batch.rows, owner))});
    deactivate(*field);
  }
  capacity_ = batch_rows_for(active_.size());
  active_.clear();
  kept_active_ = 0;
  return batch;
}

}  // namespace ovate
