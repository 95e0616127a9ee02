// Druid's own HyperLogLog, of 2048 registers. Numbers are big-endian:
//
//     version: 1 | offset | registers above the offset (2) | overflow value | overflow register (2) | payload
//
// A dense payload has four bits for each register, counted from the offset. A sparse one lists the dense bytes that are
// not zero, each after its position in the dense form (2). The one highest value that does not fit is the overflow.

#include <MurmurHash3.h>

#include <bit>
#include <cmath>

#include "aggregate/sketch.h"
#include "aggregate/sketch_operations.h"
#include "base/bytes.h"
#include "base/strings.h"
#include "expression/java_string.h"

namespace ovate {
namespace {

constexpr int kRegisters = 2048;
constexpr std::size_t kHeaderBytes = 7;
constexpr std::size_t kDenseBytes = kHeaderBytes + kRegisters / 2;
constexpr int kSparseLimit = 128;
constexpr int kRange = 15;

struct Stored {
  std::string_view bytes;

  explicit Stored(std::string_view stored) : bytes(stored) {
    const bool is_sparse = bytes.size() >= kHeaderBytes && (bytes.size() - kHeaderBytes) % 3 == 0;
    if (!(is_sparse || is_dense()) || bytes[0] != 1 || offset() > 64 || overflow_register() >= kRegisters) {
      fail("hyperUnique sketch: its header or length is wrong");
    }
  }

  int byte_at(std::size_t at) const { return static_cast<std::uint8_t>(bytes[at]); }
  int short_at(std::size_t at) const { return byte_at(at) << 8 | byte_at(at + 1); }
  bool is_dense() const { return bytes.size() == kDenseBytes; }
  int offset() const { return byte_at(1); }
  int overflow_value() const { return byte_at(4); }
  int overflow_register() const { return short_at(5); }

  /// Calls `visit` with the position that the payload states, and the values of the two registers there.
  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    for (std::size_t at = kHeaderBytes; at < bytes.size(); at += is_dense() ? 1 : 3) {
      const int pair = byte_at(is_dense() ? at : at + 2);
      visit(is_dense() ? static_cast<int>(at - kHeaderBytes) : short_at(at), offset() + (pair >> 4),
            offset() + (pair & 15));
    }
  }
};

void append_short(std::string& out, std::size_t number) {
  out.append({static_cast<char>(number >> 8), static_cast<char>(number)});
}

class HyperUnique final : public Sketch {
 public:
  void add_text(std::string_view bytes) override {
    HashState hash{};
    MurmurHash3_x64_128(bytes.data(), bytes.size(), 0, hash);
    add(static_cast<int>(__builtin_bswap64(hash.h2) % kRegisters), hash.h1 == 0 ? 64 : std::countr_zero(hash.h1) + 1);
  }
  void add_long(std::int64_t number) override { add_text(number_text(number)); }
  void add_double(double number) override { add_text(number_text(number)); }

  void merge(std::string_view bytes) override {
    const Stored other(bytes);
    if (other.offset() > offset_) set_offset(other.offset());
    other.for_each_pair([&](int position, int first, int second) {
      const int index = 2 * (other.is_dense() ? position : position - static_cast<int>(kHeaderBytes));
      if (index < 0 || index >= kRegisters) return;
      raise(index, first);
      raise(index + 1, second);
    });
    if (above_offset_ == kRegisters) set_offset(offset_ + 1);
    add(other.overflow_register(), other.overflow_value());
  }

  std::string serialize() override {
    std::string out{1, static_cast<char>(offset_)};
    append_short(out, above_offset_);
    out += static_cast<char>(overflow_value_);
    append_short(out, overflow_register_);
    std::vector<std::uint16_t> entries = sparse_;
    for (std::size_t index = 0; index < dense_.size(); ++index) {
      if (dense_[index] > offset_)
        entries.push_back(static_cast<std::uint16_t>(index << 4 | (dense_[index] - offset_)));
    }
    const bool is_dense = above_offset_ >= kSparseLimit;
    if (is_dense) out.resize(kDenseBytes);
    for (std::size_t previous = 0; const std::uint16_t entry : entries) {
      const std::size_t position = kHeaderBytes + (entry >> 5);
      if (!is_dense && std::exchange(previous, position) != position) {
        append_short(out, position);
        out += '\0';
      }
      char& pair = is_dense ? out[position] : out.back();
      pair = static_cast<char>(pair | (entry & 15) << ((entry & 16) == 0 ? 4 : 0));
    }
    return out;
  }

 private:
  /// Forgets just what Druid forgets, so that the same values give the same sketch.
  void add(int index, int value) {
    if (value <= offset_ + kRange) {
      raise(index, value);
      if (above_offset_ == kRegisters) set_offset(offset_ + 1);
    } else if (value > overflow_value_) {
      if (overflow_value_ <= offset_ + kRange) add(overflow_register_, overflow_value_);
      overflow_value_ = value;
      overflow_register_ = index;
    }
  }

  void raise(int index, int value) {
    if (value <= offset_) return;
    if (dense_.empty() && above_offset_ == kSparseLimit) set_offset(0);
    if (!dense_.empty()) {
      above_offset_ += static_cast<int>(dense_[index] <= offset_);
      dense_[index] = std::max(dense_[index], static_cast<std::uint8_t>(value));
      return;
    }
    const auto entry = static_cast<std::uint16_t>(index << 4 | value);
    const auto found = std::ranges::lower_bound(sparse_, index << 4);
    if (found != sparse_.end() && *found >> 4 == index) {
      *found = std::max(*found, entry);
    } else {
      sparse_.insert(found, entry);
      ++above_offset_;
    }
  }

  /// Also makes the registers dense.
  void set_offset(int offset) {
    dense_.resize(kRegisters);
    for (const std::uint16_t entry : std::exchange(sparse_, {})) dense_[entry >> 4] = entry & 15;
    offset_ = offset;
    above_offset_ = static_cast<int>(std::ranges::count_if(dense_, [=](int value) { return value > offset; }));
  }

  /// While few registers are set: ascending, each an index above four bits of value.
  std::vector<std::uint16_t> sparse_;
  std::vector<std::uint8_t> dense_;
  int offset_ = 0;
  int above_offset_ = 0;
  int overflow_value_ = 0;
  int overflow_register_ = 0;
};

SketchKind hyper_unique_kind() {
  return {"hyperUnique", [] { return std::make_unique<HyperUnique>(); }, 96, kRegisters};
}

void append_utf16(std::string& out, std::string_view text) {
  const std::u16string wide = to_utf16(text);
  out += bytes_of(wide);
}

/// What cardinality hashes of one value.
void append_hashed(std::string& out, const Value& value, bool is_float) {
  const auto append = [&](auto number) { put(out, number); };
  if (value.is_long()) return append(value.as_long());
  if (value.is_double()) return is_float ? append(static_cast<float>(value.as_double())) : append(value.as_double());
  if (!value.is_array()) return append_utf16(out, value.is_null() ? "" : java_text(value));
  if (std::ranges::all_of(value.as_array(), &Value::is_null)) return;
  std::vector<std::string> texts;
  for (const Value& item : value.as_array()) texts.push_back(item.is_null() ? std::string(1, 0) : java_text(item));
  std::ranges::sort(texts, [](const auto& left, const auto& right) { return compare_as_java(left, right) < 0; });
  append_utf16(out, join(texts, "\1"));
}

class CardinalityAccumulator final : public SketchAccumulator {
 public:
  CardinalityAccumulator(std::vector<ExtractedColumn> dimensions, bool by_row)
      : SketchAccumulator({}, hyper_unique_kind()), dimensions_(std::move(dimensions)), by_row_(by_row) {}

  void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* /*report*/) override {
    std::vector<ColumnPtr> columns;
    for (const ExtractedColumn& dimension : dimensions_) columns.push_back(dimension.read(rows));
    std::string hashed;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      hashed.clear();
      for (const ColumnPtr& column : columns) {
        const Value value = value_at(*column, row);
        const bool is_float = std::holds_alternative<FloatColumn>(*column);
        if (by_row_) {
          if (&column != columns.data()) hashed += '\0';
          append_hashed(hashed, value, is_float);
        } else {
          add_each(value, is_float, groups[row], hashed);
        }
      }
      if (by_row_) sketch_of(groups[row]).add_text(hashed);
    }
  }

 private:
  void add_each(const Value& value, bool is_float, std::uint32_t group, std::string& scratch) {
    for (const Value& item : value.is_array() ? std::span(value.as_array()) : std::span(&value, 1)) {
      if (item.is_null()) continue;
      scratch.clear();
      append_hashed(scratch, item, is_float);
      sketch_of(group).add_text(scratch);
    }
  }

  std::vector<ExtractedColumn> dimensions_;
  bool by_row_;
};

}  // namespace

AccumulatorPtr make_hyper_unique_accumulator(SketchSource source) {
  return std::make_unique<SketchAccumulator>(std::move(source), hyper_unique_kind());
}

AccumulatorPtr make_cardinality_accumulator(std::vector<ExtractedColumn> dimensions, bool by_row) {
  return std::make_unique<CardinalityAccumulator>(std::move(dimensions), by_row);
}

double hyper_unique_estimate(std::string_view sketch) {
  if (sketch.empty()) return 0;
  const Stored stored(sketch);
  double sum = 0;
  int unlisted = kRegisters;
  int zeros = 0;
  stored.for_each_pair([&](int position, int first, int second) {
    if (stored.overflow_value() != 0 && position == stored.overflow_register() / 2) {
      int& overflowed = stored.overflow_register() % 2 == 0 ? first : second;
      overflowed = std::max(overflowed, stored.overflow_value());
      // Druid counts this pair's zeros in its own way, and estimates must agree.
      zeros += static_cast<int>((first & 0xF0) == 0) + static_cast<int>((second & 0x0F) == 0);
    } else {
      zeros += static_cast<int>(first == stored.offset()) + static_cast<int>(second == stored.offset());
    }
    sum += std::ldexp(1.0, -first) + std::ldexp(1.0, -second);
    unlisted -= 2;
  });
  zeros += unlisted;
  if (!stored.is_dense()) sum += zeros;
  const double raw = 0.7213 / (1 + 1.079 / kRegisters) * kRegisters * kRegisters / sum;
  return raw <= 2.5 * kRegisters && zeros > 0 ? kRegisters * std::log(kRegisters / static_cast<double>(zeros)) : raw;
}

}  // namespace ovate
