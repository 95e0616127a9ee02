#include "query/timed_pairs.h"

#include <cstring>

#include "base/error.h"
#include "base/strings.h"
#include "column/convert.h"

namespace ovate {
namespace {

constexpr std::string_view kPairPrefix = "serializablePairLong";

template <class T>
T take_front(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) fail("a stored first or last value is cut short");
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return value;
}

Value paired_value(std::string_view bytes, ColumnType::Kind kind) {
  if (take_front<std::uint8_t>(bytes) != 0) return {};
  if (kind == ColumnType::Kind::Long) return take_front<std::int64_t>(bytes);
  if (kind == ColumnType::Kind::Double) return take_front<double>(bytes);
  if (kind == ColumnType::Kind::String) return bytes;
  // The double that prints as the float does.
  const auto number = take_front<float>(bytes);
  return parse_double(number_text(number)).value_or(number);
}

}  // namespace

bool is_timed_pair(const ColumnType& type) { return type.complex_name.starts_with(kPairPrefix); }

ColumnType paired_type(const ColumnType& type) {
  return ColumnType::parse(type.complex_name.substr(kPairPrefix.size()));
}

ColumnPtr describe_pairs(const Column& pairs, const ColumnType& type) {
  const ColumnType::Kind kind = paired_type(type).kind;
  ValueColumn described{std::vector<Value>(row_count(pairs))};
  for (std::size_t row = 0; row < described.values.size(); ++row) {
    const Value pair = value_at(pairs, row);
    if (pair.is_null()) continue;
    std::string_view bytes = pair.as_string();
    const auto time = take_front<std::int64_t>(bytes);
    described.values[row] = Value::object({{"lhs", time}, {"rhs", paired_value(bytes, kind)}});
  }
  return share(std::move(described));
}

}  // namespace ovate
