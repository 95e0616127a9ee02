#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "column/column.h"
#include "column/column_type.h"
#include "input/binary/table_file.h"

/// What the values of typed formats become, the same for Arrow, Parquet, ORC and Avro.

namespace ovate {

/// How many of a time's units make a millisecond. A negative number says how many milliseconds make one unit.
enum class TimeUnit : std::int32_t { Day = -86'400'000, Second = -1000, Milli = 1, Micro = 1000, Nano = 1'000'000 };

/// Rounds down. Throws Error on overflow.
std::int64_t to_milliseconds(std::int64_t time, TimeUnit unit);
LongColumn time_column(LongColumn times, TimeUnit unit);

/// `unscaled` is in two's complement, least significant byte first, and at most 32 bytes long. As a number it is the
/// nearest double, or a long where only that is exact.
Value decimal_value(std::string_view unscaled, int scale, ValueOptions options);
/// For `bytes` that hold one such number for each row. `nulls` is as in NumberColumn.
Column decimal_column(std::string_view bytes, std::size_t width, Buffer<std::uint8_t> nulls, int scale,
                      ValueOptions options);
ColumnType decimal_type(int scale);
/// The type for lists of this one.
ColumnType list_type(const ColumnType& item);

/// Throws Error, quoting the first that is not UTF-8.
void check_utf8(std::span<const std::string_view> texts);
/// The rows of a binary column, given as if they were strings.
Column binary_column(StringColumn bytes, ValueOptions options);

/// An object whose members are named by the keys' texts. It takes the items; of equal keys the last wins.
Value map_value(std::span<const Value> keys, std::span<Value> items);
/// The usual spelling of 16 bytes.
std::string uuid_text(std::string_view bytes);

}  // namespace ovate
