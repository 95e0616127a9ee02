#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "typed_formats/avro/avro_schema.h"

namespace ovate {

/// Decodes Avro's binary encoding, and throws Error rather than leave its bytes.
class AvroCursor {
 public:
  AvroCursor() = default;
  explicit AvroCursor(std::string_view bytes)
      : rest_(bytes), values_left_(kFreeValues + kValuesPerByte * bytes.size()) {}

  std::size_t bytes_left() const { return rest_.size(); }

  std::int64_t read_long() {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      bits |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((bits >> 1) ^ (0 - (bits & 1)));
    }
    fail("a number is longer than ten bytes");
  }

  template <class T>
  T read_raw() {
    T number;
    std::memcpy(&number, take(sizeof(T)).data(), sizeof(T));
    return number;
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) [[unlikely]]
      fail("a value runs past the end of its block");
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view read_bytes() { return take(static_cast<std::uint64_t>(read_long())); }

  /// An enum's symbol or a union's branch.
  template <class T>
  const T& read_choice(const std::vector<T>& choices) {
    const auto index = static_cast<std::uint64_t>(read_long());
    if (index >= choices.size()) [[unlikely]]
      fail("an enum or union has an index that its schema lacks");
    return choices[index];
  }

  /// The number of items in the next run of an array or map; 0 at its end.
  std::uint64_t read_count();
  /// Some values take no bytes, so a few bytes could declare billions. Call it before reading `count` of them.
  void spend(std::uint64_t count);

  struct Reading {
    ValueOptions options;
    /// A record's union of several types becomes an object, whose one member is named after the type.
    bool unions_by_type = false;
  };
  Value read(const AvroType& type, Reading reading, std::size_t depth = 0);
  Value read_field(const AvroType::Field& field, Reading reading, std::size_t depth = 0);
  void skip(const AvroType& type, std::size_t depth = 0);

 private:
  static constexpr std::uint64_t kFreeValues = 1 << 20;
  static constexpr std::uint64_t kValuesPerByte = 16;

  void enter(std::size_t depth);
  Value read_record(const AvroType& type, Reading reading, std::size_t depth);
  Value read_collection(const AvroType& type, Reading reading, std::size_t depth);

  std::string_view rest_;
  std::uint64_t values_left_ = 0;
};

/// Collects one top-level field of many records. Numbers and strings go straight into typed columns.
class AvroColumnBuilder {
 public:
  AvroColumnBuilder(const AvroType::Field& field, AvroCursor::Reading reading);

  void read(AvroCursor& cursor);
  /// Its strings stay in the cursor's bytes, which must be padded as a Buffer is.
  Column finish() &&;

 private:
  enum class Shape : std::uint8_t { Long, Float, Double, String, Other };

  template <class T>
  NumberColumn<T> numbers(Buffer<T>& values);

  const AvroType::Field& field_;
  AvroCursor::Reading reading_;
  Shape shape_ = Shape::Other;
  Buffer<std::uint8_t> nulls_;
  Buffer<std::int64_t> longs_;
  Buffer<float> floats_;
  Buffer<double> doubles_;
  Buffer<std::string_view> texts_;
  std::vector<Value> values_;
};

}  // namespace ovate
