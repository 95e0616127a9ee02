#include "typed_formats/logical_values.h"

#include <arrow/util/decimal.h>
#include <fast_float/fast_float.h>
#include <simdutf.h>

#include <array>
#include <cmath>
#include <optional>

#include "base/json.h"
#include "base/strings.h"
#include "column/array_types.h"

namespace ovate {
namespace {

/// Doubles hold such numbers and powers of ten exactly, so their quotient is rounded only once.
constexpr std::int64_t kMaxExactInteger = std::int64_t{1} << 53;
constexpr int kMaxExactPowerOfTen = 22;
constexpr int kMaxScale = 76;

template <std::size_t kBytes>
std::array<std::uint8_t, kBytes> sign_extended(std::string_view unscaled) {
  std::array<std::uint8_t, kBytes> bytes{};
  if (!unscaled.empty() && static_cast<std::int8_t>(unscaled.back()) < 0) bytes.fill(0xFF);
  std::ranges::copy(unscaled, bytes.begin());
  return bytes;
}

std::optional<std::int64_t> as_long(std::string_view unscaled) {
  if (unscaled.size() < 8) return std::bit_cast<std::int64_t>(sign_extended<8>(unscaled));
  std::int64_t low = 0;
  std::memcpy(&low, unscaled.data(), 8);
  const char sign = static_cast<char>(low >> 63);
  return std::ranges::all_of(unscaled.substr(8), [&](char byte) { return byte == sign; }) ? std::optional(low)
                                                                                          : std::nullopt;
}

bool divides_exactly(std::optional<std::int64_t> unscaled, int scale) {
  return unscaled && *unscaled >= -kMaxExactInteger && *unscaled <= kMaxExactInteger && scale >= 0 &&
         scale <= kMaxExactPowerOfTen;
}

std::string member_name(const Value& key) {
  if (key.is_bytes()) return encode_base64(key.as_string());
  return key.is_string() ? key.as_string() : to_json(key);
}

template <std::int64_t kUnits>
void divide_down(Buffer<std::int64_t>& times) {
  for (std::int64_t& time : times) time = time / kUnits - (time % kUnits < 0 ? 1 : 0);
}

}  // namespace

std::int64_t to_milliseconds(std::int64_t time, TimeUnit unit) {
  const auto units = static_cast<std::int64_t>(unit);
  if (units > 0) return time / units - (time % units < 0 ? 1 : 0);
  std::int64_t milliseconds = 0;
  if (__builtin_mul_overflow(time, -units, &milliseconds)) fail("the time {} is too far from 1970", time);
  return milliseconds;
}

LongColumn time_column(LongColumn times, TimeUnit unit) {
  if (unit == TimeUnit::Nano) {
    divide_down<1'000'000>(times.values);
  } else if (unit == TimeUnit::Micro) {
    divide_down<1000>(times.values);
  } else if (unit != TimeUnit::Milli) {
    for (std::int64_t& time : times.values) time = to_milliseconds(time, unit);
  }
  times.is_time = true;
  return times;
}

Value decimal_value(std::string_view unscaled, int scale, ValueOptions options) {
  if (unscaled.size() > 32 || std::abs(scale) > kMaxScale) fail("a decimal has more than {} digits", kMaxScale);
  const std::optional<std::int64_t> small = as_long(unscaled);
  if (!options.as_text && divides_exactly(small, scale)) return static_cast<double>(*small) / std::pow(10.0, scale);
  if (!options.as_text && small && scale == 0) return *small;
  std::string digits = arrow::Decimal256(sign_extended<32>(unscaled).data()).ToString(scale);
  if (options.as_text) return digits;
  double number = 0;
  fast_float::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

Column decimal_column(std::string_view bytes, std::size_t width, Buffer<std::uint8_t> nulls, int scale,
                      ValueOptions options) {
  const std::size_t rows = bytes.size() / width;
  DoubleColumn numbers{Buffer<double>(rows, 0), std::move(nulls)};
  const double divisor = std::pow(10.0, scale);
  std::size_t done = 0;
  for (; done < rows && !options.as_text; ++done) {
    if (numbers.is_null(done)) continue;
    const std::optional<std::int64_t> small = as_long(bytes.substr(done * width, width));
    if (!divides_exactly(small, scale)) break;
    numbers.values[done] = static_cast<double>(*small) / divisor;
  }
  if (done == rows) return numbers;

  std::vector<Value> values(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (!numbers.is_null(row)) values[row] = decimal_value(bytes.substr(row * width, width), scale, options);
  }
  return column_of(std::move(values));
}

ColumnType decimal_type(int scale) { return {scale == 0 ? ColumnType::Kind::Long : ColumnType::Kind::Double}; }

ColumnType list_type(const ColumnType& item) {
  return {item.kind <= ColumnType::Kind::String ? array_type(item.kind) : ColumnType::Kind::Json};
}

void check_utf8(std::span<const std::string_view> texts) {
  // Strings mostly lie end to end, and ASCII stays valid wherever it is cut.
  for (std::size_t first = 0, end = 0; first < texts.size(); first = end) {
    const char* run_end = texts[first].data() + texts[first].size();
    for (end = first + 1; end < texts.size() && (texts[end].data() == run_end || texts[end].empty()); ++end) {
      run_end += texts[end].size();
    }
    if (simdutf::validate_ascii(texts[first].data(), run_end - texts[first].data())) continue;
    for (const std::string_view text : texts.subspan(first, end - first)) {
      if (!simdutf::validate_utf8(text.data(), text.size())) fail("the text {} is not UTF-8", quoted_excerpt(text));
    }
  }
}

Column binary_column(StringColumn bytes, ValueOptions options) {
  if (options.binary_as_string) {
    check_utf8(bytes.table->entries);
    return bytes;
  }
  ValueColumn column{std::vector<Value>(bytes.rows())};
  for (std::size_t row = 0; row < bytes.rows(); ++row) {
    if (!is_null(bytes.text(row))) column.values[row] = Value::bytes(std::string(bytes.text(row)));
  }
  return column;
}

Value map_value(std::span<const Value> keys, std::span<Value> items) {
  Value::Object members;
  members.reserve(keys.size());
  for (std::size_t index = 0; index < keys.size(); ++index) {
    members.emplace_back(member_name(keys[index]), std::move(items[index]));
  }
  merge_equal_keys(members);
  return members;
}

std::string uuid_text(std::string_view bytes) {
  std::string digits;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (index >= 4 && index <= 10 && index % 2 == 0) digits += '-';
    digits += text("{:02x}", static_cast<std::uint8_t>(bytes[index]));
  }
  return digits;
}

}  // namespace ovate
