#include "typed_formats/avro/avro_values.h"

#include <algorithm>

#include "base/json.h"

namespace ovate {
namespace {

using Kind = AvroType::Kind;

Value checked_text(std::string_view text) {
  check_utf8({&text, 1});
  return text;
}

Value bytes_value(std::string_view bytes, const AvroType& type, ValueOptions options) {
  if (type.decimal_scale) return decimal_value(std::string(bytes.rbegin(), bytes.rend()), *type.decimal_scale, options);
  return options.binary_as_string ? checked_text(bytes) : Value::bytes(std::string(bytes));
}

Value number_value(std::int64_t number, const AvroType& type) {
  if (type.is_promoted) return static_cast<double>(number);
  return type.time_unit ? to_milliseconds(number, *type.time_unit) : number;
}

}  // namespace

std::uint64_t AvroCursor::read_count() {
  const std::int64_t count = read_long();
  if (count >= 0) return count;
  read_long();  // The run's size in bytes.
  return 0 - static_cast<std::uint64_t>(count);
}

void AvroCursor::spend(std::uint64_t count) {
  if (count > values_left_) fail("a block declares far more values than it has bytes");
  values_left_ -= count;
}

void AvroCursor::enter(std::size_t depth) {
  if (depth > kMaxJsonDepth) fail("a value nests deeper than {} levels", kMaxJsonDepth);
}

Value AvroCursor::read(const AvroType& type, Reading reading, std::size_t depth) {
  switch (type.kind) {
    case Kind::Null:
      return {};
    case Kind::Boolean:
      return read_raw<std::uint8_t>() != 0;
    case Kind::Int:
    case Kind::Long:
      return number_value(read_long(), type);
    case Kind::Float:
      return static_cast<double>(read_raw<float>());
    case Kind::Double:
      return read_raw<double>();
    case Kind::Bytes:
      return bytes_value(read_bytes(), type, reading.options);
    case Kind::Fixed:
      return bytes_value(take(type.fixed_size), type, reading.options);
    case Kind::String:
      return checked_text(read_bytes());
    case Kind::Enum:
      return read_choice(type.symbols);
    case Kind::Union:
      return read(*read_choice(type.children), reading, depth);
    case Kind::Record:
      return read_record(type, reading, depth + 1);
    default:
      return read_collection(type, reading, depth + 1);
  }
}

Value AvroCursor::read_field(const AvroType::Field& field, Reading reading, std::size_t depth) {
  if (field.type == nullptr) return field.default_value.value_or(Value());
  if (!reading.unions_by_type || without_null(*field.type).kind != Kind::Union)
    return read(*field.type, reading, depth);
  const AvroType& branch = *read_choice(field.type->children);
  Value::Object wrapper;
  if (branch.kind != Kind::Null) wrapper.emplace_back(branch.name, read(branch, reading, depth + 1));
  return wrapper;
}

Value AvroCursor::read_record(const AvroType& type, Reading reading, std::size_t depth) {
  enter(depth);
  spend(type.fields.size());
  reading.options = reading.options.inside();
  Value::Object members;
  for (const AvroType::Field& field : type.fields) {
    if (field.is_wanted) {
      members.emplace_back(field.name, read_field(field, reading, depth));
    } else {
      skip(*field.type, depth);
    }
  }
  return members;
}

Value AvroCursor::read_collection(const AvroType& type, Reading reading, std::size_t depth) {
  enter(depth);
  const bool is_map = type.kind == Kind::Map;
  if (is_map) reading.options = reading.options.inside();
  Value::Array keys;
  Value::Array items;
  while (std::uint64_t count = read_count()) {
    for (spend(count); count > 0; --count) {
      if (is_map) keys.push_back(checked_text(read_bytes()));
      items.push_back(read(*type.children[0], reading, depth));
    }
  }
  return is_map ? map_value(keys, items) : std::move(items);
}

void AvroCursor::skip(const AvroType& type, std::size_t depth) {
  switch (type.kind) {
    case Kind::Null:
      break;
    case Kind::Boolean:
      take(1);
      break;
    case Kind::Int:
    case Kind::Long:
    case Kind::Enum:
      read_long();
      break;
    case Kind::Float:
      take(sizeof(float));
      break;
    case Kind::Double:
      take(sizeof(double));
      break;
    case Kind::Bytes:
    case Kind::String:
      read_bytes();
      break;
    case Kind::Fixed:
      take(type.fixed_size);
      break;
    case Kind::Union:
      skip(*read_choice(type.children), depth);
      break;
    case Kind::Record:
      enter(depth);
      spend(type.fields.size());
      for (const AvroType::Field& field : type.fields) {
        if (field.type != nullptr) skip(*field.type, depth + 1);
      }
      break;
    default:
      enter(depth);
      while (std::uint64_t count = read_count()) {
        for (spend(count); count > 0; --count) {
          if (type.kind == Kind::Map) read_bytes();
          skip(*type.children[0], depth + 1);
        }
      }
  }
}

AvroColumnBuilder::AvroColumnBuilder(const AvroType::Field& field, AvroCursor::Reading reading)
    : field_(field), reading_(reading) {
  if (field.type == nullptr) return;
  const AvroType& type = without_null(*field.type);
  if ((type.kind == Kind::Int || type.kind == Kind::Long) && !type.is_promoted) shape_ = Shape::Long;
  if (type.kind == Kind::Float) shape_ = Shape::Float;
  if (type.kind == Kind::Double) shape_ = Shape::Double;
  if (type.kind == Kind::String) shape_ = Shape::String;
}

void AvroColumnBuilder::read(AvroCursor& cursor) {
  if (shape_ == Shape::Other) return values_.push_back(cursor.read_field(field_, reading_));
  const bool is_null =
      field_.type->kind == Kind::Union && cursor.read_choice(field_.type->children)->kind == Kind::Null;
  nulls_.push_back(is_null);
  switch (shape_) {
    case Shape::Long:
      return longs_.push_back(is_null ? 0 : cursor.read_long());
    case Shape::Float:
      return floats_.push_back(is_null ? 0 : cursor.read_raw<float>());
    case Shape::Double:
      return doubles_.push_back(is_null ? 0 : cursor.read_raw<double>());
    default:
      return texts_.push_back(is_null ? std::string_view() : cursor.read_bytes());
  }
}

template <class T>
NumberColumn<T> AvroColumnBuilder::numbers(Buffer<T>& values) {
  if (std::ranges::count(nulls_, 1) == 0) nulls_.clear();
  return {std::move(values), std::move(nulls_)};
}

Column AvroColumnBuilder::finish() && {
  switch (shape_) {
    case Shape::Long: {
      const std::optional<TimeUnit> unit = without_null(*field_.type).time_unit;
      return unit ? time_column(numbers(longs_), *unit) : numbers(longs_);
    }
    case Shape::Float:
      return numbers(floats_);
    case Shape::Double:
      return numbers(doubles_);
    case Shape::String:
      check_utf8(texts_);
      return StringColumn::of_entries(
          std::make_shared<StringTable>(StringTable{.entries = std::move(texts_), .padded = true}));
    default:
      return column_of(std::move(values_));
  }
}

}  // namespace ovate
