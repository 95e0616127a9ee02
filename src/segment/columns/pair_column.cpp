#include "segment/columns/pair_column.h"

#include <limits>

#include "column/timed_pair.h"
#include "segment/encoding/blobs.h"
#include "segment/encoding/dictionary.h"

namespace ovate::encoding {
namespace {

constexpr std::uint8_t kVersion = 3;
constexpr std::uint8_t kShortDeltas = 0x80;

/// 0 for text.
std::size_t value_bytes_of(std::string_view complex_name) {
  return complex_name.ends_with("String") ? 0 : complex_name.ends_with("Float") ? 4 : 8;
}

std::int64_t time_of(const Value& pair) { return TimedPair::of(pair).time; }

void append_cell_value(std::string_view pair, bool is_text, Buffer<char>& out) {
  ByteReader in(pair.substr(8));
  if (!is_text) return out.append(in.rest());
  const bool is_null = in.byte() != 0;
  store(out.extend(4), is_null ? 0 : in.at_end() ? -1 : static_cast<std::int32_t>(in.rest().size()));
  out.append(in.rest());
}

void append_stream(std::string_view bytes, std::size_t value_bytes, ByteWriter& out) {
  CompressedStream stream = compress_stream(bytes, value_bytes, Compression::Lz4);
  const auto index_bytes = static_cast<std::uint32_t>(4 * (stream.ends.size() + 1));
  out.native<std::uint32_t>(8 + index_bytes + stream.ends.back());
  out.native(index_bytes);
  out.native(std::uint32_t{0});
  out.copy(bytes_of(stream.ends));
  out.native(stream.ends.back());
  out.adopt(std::move(stream.blocks));
}

Blocks read_stream(ByteReader& outer) {
  ByteReader in(outer.take(outer.native<std::uint32_t>()));
  ByteReader starts(in.take(in.native<std::uint32_t>()));
  starts.take(4);
  return open_stream(starts.rest(), in.take(in.native<std::uint32_t>()), Compression::Lz4);
}

Value make_pair(std::uint64_t time, std::optional<std::string_view> value) {
  return TimedPair{static_cast<std::int64_t>(time), value}.to_bytes();
}

class PairDecoder final : public ColumnDecoder {
 public:
  PairDecoder(const ColumnInput& input, std::size_t value_bytes) : value_bytes_(value_bytes) {
    info.has_nulls = true;
    ByteReader in = input.body;
    if (value_bytes == 0 && in.peek() < kVersion) {
      older_ = Indexed(in, input.smoosh);
      set_rows(input, older_.size());
      return;
    }
    in.expect_version(kVersion, "a column of pairs");
    short_deltas_ = (in.take(3)[0] & kShortDeltas) != 0;
    base_ = in.native<std::uint64_t>();
    Blocks offsets = read_stream(in);
    cells_.emplace(std::move(offsets), read_stream(in), true);
    rows = *input.rows;
  }

  Column read(std::size_t begin, std::size_t end) const override {
    const BlobList cells = cells_ ? cells_->read(begin, end) : BlobList();
    ValueColumn column;
    column.values.reserve(end - begin);
    for (std::size_t row = begin; row < end; ++row) {
      const ByteReader in(cells_ ? cells[row - begin] : older_[row]);
      column.values.push_back(in.at_end() ? Value() : cells_ ? read_cell(in) : read_older(in));
    }
    return column;
  }
  std::string describe() const override { return cells_ ? "pairs, lz4" : "pairs, uncompressed"; }

 private:
  Value read_cell(ByteReader in) const {
    const std::uint64_t time = base_ + (short_deltas_ ? in.native<std::int32_t>() : in.native<std::int64_t>());
    if (value_bytes_ > 0) return make_pair(time, in.byte() != 0 ? std::nullopt : std::optional(in.take(value_bytes_)));
    const auto length = in.native<std::int32_t>();
    return make_pair(time, length == 0 ? std::nullopt : std::optional(checked_utf8(in.take(std::max(length, 0)))));
  }

  static Value read_older(ByteReader in) {
    const std::uint64_t time = in.big64();
    const std::string_view string = checked_utf8(in.sized());
    return make_pair(time, string.empty() ? std::nullopt : std::optional(string));
  }

  std::size_t value_bytes_;
  Indexed older_;
  std::optional<Blobs> cells_;
  std::uint64_t base_ = 0;
  bool short_deltas_ = false;
};

}  // namespace

ByteWriter write_pairs(std::span<const Value> pairs, std::string_view complex_name) {
  std::int64_t earliest = std::numeric_limits<std::int64_t>::max(), latest = std::numeric_limits<std::int64_t>::min();
  for (const Value& pair : pairs) {
    if (pair.is_null()) continue;
    earliest = std::min(earliest, time_of(pair));
    latest = std::max(latest, time_of(pair));
  }
  const auto span = static_cast<std::uint64_t>(latest) - static_cast<std::uint64_t>(earliest);
  const bool short_deltas = span <= std::numeric_limits<std::int32_t>::max();
  const std::uint64_t base = span <= std::numeric_limits<std::int64_t>::max() ? earliest : 0;

  BlobList cells;
  for (const Value& pair : pairs) {
    if (!pair.is_null()) {
      const std::uint64_t delta = time_of(pair) - base;
      short_deltas ? store(cells.bytes.extend(4), static_cast<std::uint32_t>(delta))
                   : store(cells.bytes.extend(8), delta);
      append_cell_value(pair.as_string(), value_bytes_of(complex_name) == 0, cells.bytes);
    }
    cells.end_blob();
  }
  ByteWriter out;
  out.native<std::uint32_t>(kVersion | (short_deltas ? kShortDeltas << 8 : 0));
  out.native(base);
  append_stream(bytes_of(cells.offsets), 8, out);
  append_stream(bytes_of(cells.bytes), 1, out);
  return out;
}

DecoderPtr open_pairs(const ColumnInput& input, std::string_view complex_name) {
  return std::make_unique<PairDecoder>(input, value_bytes_of(complex_name));
}

}  // namespace ovate::encoding
