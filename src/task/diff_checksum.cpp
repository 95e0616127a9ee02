#include "task/diff_checksum.h"

#include <bit>
#include <cmath>

#include "column/convert.h"
#include "time/disjoint_intervals.h"
#include "time/granularity.h"

namespace ovate {
namespace {

constexpr std::uint64_t kNull = 0;

/// SplitMix64's step, after which sums of hashes do not cancel.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

std::uint64_t hash_text(std::string_view text) { return is_null(text) ? kNull : std::hash<std::string_view>()(text); }

/// Equal numbers hash alike whatever their types, which the schema compares.
template <class Number>
std::uint64_t hash_number(Number number) {
  if constexpr (std::is_floating_point_v<Number>) {
    const double wide = std::isnan(number) ? std::nan("") : number;
    const std::int64_t whole = truncate_to_long(wide);
    return static_cast<double>(whole) == wide ? hash_number(whole) : mix(mix(std::bit_cast<std::uint64_t>(wide)));
  } else {
    return mix(static_cast<std::uint64_t>(number));
  }
}

std::uint64_t hash_value(const Value& value) {
  if (value.is_null()) return kNull;
  if (value.is_bool()) return hash_number(value.as_bool());
  if (value.is_long()) return hash_number(value.as_long());
  if (value.is_double()) return hash_number(value.as_double());
  auto hash = static_cast<std::uint64_t>(value.kind());
  if (value.is_array()) {
    for (const Value& item : value.as_array()) hash = mix(mix(hash) ^ hash_value(item));
    return hash;
  }
  if (!value.is_object()) return hash_text(value.as_string());
  for (const auto& [key, member] : value.as_object()) hash += mix(mix(hash_text(key)) ^ hash_value(member));
  return hash;
}

/// Calls `add(row, hash)` for each row of the range, and sums up a floating-point column.
template <class Add>
void hash_rows(const Column& column, std::size_t begin, std::size_t end, ColumnChecksum& sum, const Add& add) {
  const auto each = [&](const auto& hash_row) {
    for (std::size_t row = begin; row < end; ++row) add(row, hash_row(row));
  };
  const auto numbers = [&]<class T>(const NumberColumn<T>& typed) {
    each([&](std::size_t row) { return typed.is_null(row) ? kNull : hash_number(typed.values[row]); });
    if constexpr (std::is_floating_point_v<T>) {
      for (std::size_t row = begin; row < end; ++row) {
        sum.total += typed.values[row];
        sum.magnitude += std::abs(typed.values[row]);
      }
    }
  };
  const auto strings = [&](const StringColumn& typed) {
    each([&](std::size_t row) {
      return typed.is_multi_value() ? hash_value(value_at(column, row)) : hash_text(typed.text(row));
    });
  };
  const auto values = [&](const ValueColumn& typed) {
    each([&](std::size_t row) { return hash_value(typed.values[row]); });
  };
  std::visit(Overloaded{numbers, strings, values, [](const NullColumn&) {}}, column);
}

Checksum checksum_of(const Batch& batch, std::size_t begin, std::size_t end) {
  Checksum checksum{.rows = static_cast<std::int64_t>(end - begin)};
  Buffer<std::uint64_t> row_hashes(end - begin, 0);
  for (const auto& [name, column] : batch.columns) {
    ColumnChecksum& sum = checksum.columns[name];
    const std::uint64_t name_hash = hash_text(name);
    hash_rows(*column, begin, end, sum, [&](std::size_t row, std::uint64_t hash) {
      if (hash == kNull) return;
      sum.hash += hash;
      row_hashes[row - begin] += mix(hash ^ name_hash);
    });
  }
  for (const std::uint64_t hash : row_hashes) checksum.hash += mix(hash);
  return checksum;
}

Interval chunk_around(Instant time, std::span<const Interval> chunks) {
  if (const Interval* chunk = interval_around(chunks, time)) return *chunk;
  return Granularity::named("day").value_or(Granularity()).bucket(time).intersect(gap_around(chunks, time));
}

}  // namespace

void Checksum::add(const Checksum& other) {
  rows += other.rows;
  hash += other.hash;
  for (const auto& [name, column] : other.columns) {
    ColumnChecksum& sum = columns[name];
    sum.hash += column.hash;
    sum.total += column.total;
    sum.magnitude += column.magnitude;
  }
}

ChunkChecksums checksums_of(const Batch& batch, std::span<const Interval> chunks) {
  ChunkChecksums checksums;
  if (batch.rows == 0) return checksums;
  const Buffer<Instant>& times = std::get<LongColumn>(*batch[kTimeColumn]).values;
  for (std::size_t begin = 0, end = 0; begin < batch.rows; begin = end) {
    const Interval chunk = chunk_around(times[begin], chunks);
    for (end = begin + 1; end < batch.rows && chunk.contains(times[end]);) ++end;
    checksums[chunk].add(checksum_of(batch, begin, end));
  }
  return checksums;
}

}  // namespace ovate
