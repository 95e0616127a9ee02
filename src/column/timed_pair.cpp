#include "column/timed_pair.h"

#include "base/bytes.h"
#include "base/error.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;

constexpr std::size_t kHeaderBytes = 9;

template <class T>
T number_in(std::string_view bytes) {
  if (bytes.size() != sizeof(T)) fail("the column does not hold first or last values of this aggregator's type");
  return load<T>(bytes.data());
}

}  // namespace

ColumnType paired_type(const ColumnType& type) {
  return ColumnType::parse(type.complex_name.substr(kTimedPairPrefix.size()));
}

TimedPair TimedPair::of(const Value& bytes) {
  const std::string_view pair = bytes.as_string();
  if (pair.size() < kHeaderBytes) fail("a stored first or last value is cut short");
  const bool is_null = pair[kHeaderBytes - 1] != 0;
  return {load<std::int64_t>(pair.data()), is_null ? std::nullopt : std::optional(pair.substr(kHeaderBytes))};
}

Value TimedPair::bytes_for(std::int64_t time, const Value& value, Kind kind) {
  if (value.is_null()) return TimedPair{time}.to_bytes();
  if (value.is_string()) return TimedPair{time, value.as_string()}.to_bytes();
  std::string number;
  if (value.is_long()) put(number, value.as_long());
  if (value.is_double() && kind == Kind::Float) put(number, static_cast<float>(value.as_double()));
  if (value.is_double() && kind != Kind::Float) put(number, value.as_double());
  return TimedPair{time, number}.to_bytes();
}

Value TimedPair::to_bytes() const {
  std::string bytes;
  put(bytes, time);
  bytes += static_cast<char>(!value);
  return Value::bytes(bytes.append(value.value_or("")));
}

Value TimedPair::value_as(Kind kind) const {
  if (!value) return {};
  if (kind == Kind::Long) return number_in<std::int64_t>(*value);
  if (kind == Kind::Float) return number_in<float>(*value);
  return kind == Kind::Double ? Value(number_in<double>(*value)) : Value(*value);
}

}  // namespace ovate
