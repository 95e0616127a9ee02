#include "segment/encoding/bitmaps.h"

#include "base/parallel.h"
#include "segment/encoding/concise.h"
#include "segment/encoding/roaring.h"

namespace ovate::encoding {
namespace {

/// A thread's piece of work has up to so many bitmaps, and about so many rows in them.
constexpr std::size_t kBitmapsPerCall = 8192;
constexpr std::size_t kItemsPerCall = 1 << 18;

/// The rows of each id, ascending. Those of id i end at ends[i].
struct Postings {
  Buffer<std::uint32_t> rows;
  Buffer<std::uint32_t> ends;

  std::size_t start_of(std::size_t id) const { return id == 0 ? 0 : ends[id - 1]; }
};

/// A counting sort of `items` ids in `rows` rows. `for_each(begin, end, visit)` calls `visit(id, first_row, row_count)`
/// for those rows, ascending, once for each id of a row.
template <class ForEach>
Postings sort_by_id(std::size_t rows, std::size_t items, std::size_t cardinality, const ForEach& for_each) {
  // Each stretch of rows has counters of its own, so it must be long enough to pay for them.
  const std::size_t stretches =
      std::clamp<std::size_t>(items / std::max(kItemsPerCall, 4 * cardinality), 1, available_threads());
  const auto for_stretch = [&](std::size_t i, const auto& visit) {
    for_each(rows * i / stretches, rows * (i + 1) / stretches, visit);
  };
  std::vector<Buffer<std::uint32_t>> places(stretches);
  parallel_for(stretches, [&](std::size_t i) {
    places[i].resize(cardinality, 0);
    for_stretch(
        i, [counts = places[i].data()](std::uint32_t id, std::uint32_t, std::uint32_t count) { counts[id] += count; });
  });
  std::uint32_t total = 0;
  for (std::size_t id = 0; id < cardinality; ++id) {
    for (Buffer<std::uint32_t>& counts : places) total += std::exchange(counts[id], total);
  }
  Buffer<std::uint32_t> sorted(total);
  parallel_for(stretches, [&](std::size_t i) {
    for_stretch(
        i, [next = places[i].data(), out = sorted.data()](std::uint32_t id, std::uint32_t row, std::uint32_t count) {
          std::uint32_t* place = out + std::exchange(next[id], next[id] + count);
          for (std::uint32_t offset = 0; offset < count; ++offset) place[offset] = row + offset;
        });
  });
  return {std::move(sorted), std::move(places.back())};
}

void append_bitmap(std::span<const std::uint32_t> rows, BitmapKind kind, Buffer<char>& out) {
  if (!rows.empty()) kind == BitmapKind::Roaring ? append_roaring(rows, out) : append_concise(rows, out);
}

ByteWriter write_postings(const Postings& postings, BitmapKind kind) {
  const std::size_t per_call = postings.ends.size() * kItemsPerCall / (postings.rows.size() + 1);
  return write_indexed(
      postings.ends.size(), std::clamp<std::size_t>(per_call, 1, kBitmapsPerCall), false,
      [&](std::size_t begin, std::size_t end, ItemWriter& out) {
        out.reserve(end - begin,
                    16 * (end - begin) +
                        std::min<std::size_t>(10 * (postings.start_of(end) - postings.start_of(begin)), 4 << 20));
        for (std::size_t id = begin; id < end; ++id) {
          append_bitmap({postings.rows.data() + postings.start_of(id), postings.rows.data() + postings.ends[id]}, kind,
                        out.begin_item());
          out.end_item();
        }
      });
}

}  // namespace

std::string_view bitmap_name(BitmapKind kind) { return kind == BitmapKind::Roaring ? "roaring" : "concise"; }

Value bitmap_json(BitmapKind kind) { return Value::object({{"type", bitmap_name(kind)}}); }

BitmapKind bitmap_of_json(const Value& json) {
  if (json["type"] == "roaring") return BitmapKind::Roaring;
  // Segments that name no kind are older than Roaring.
  require(json.is_null() || json["type"] == "concise", "the kind of bitmap is unknown");
  return BitmapKind::Concise;
}

ByteWriter write_bitmap_index(std::span<const std::uint32_t> ids, std::size_t cardinality, BitmapKind kind) {
  const auto for_each = [ids](std::size_t row, std::size_t end, const auto& visit) {
    // Sorted and mostly null columns repeat an id for long, and counting it row by row would wait on one counter.
    constexpr std::uint32_t kStretch = 8;
    for (; row + kStretch < end; row += kStretch) {
      const std::uint32_t* some = ids.data() + row;
      if (std::memcmp(some, some + 1, kStretch * sizeof *some) == 0) {
        visit(*some, row, kStretch);
      } else {
        for (std::uint32_t i = 0; i < kStretch; ++i) visit(some[i], row + i, 1);
      }
    }
    for (; row < end; ++row) visit(ids[row], row, 1);
  };
  return write_postings(sort_by_id(ids.size(), ids.size(), cardinality, for_each), kind);
}

ByteWriter write_bitmap_index(std::span<const std::uint32_t> ids, std::span<const std::uint32_t> offsets,
                              std::size_t cardinality, BitmapKind kind, bool empty_is_null) {
  const auto for_each = [&](std::uint32_t begin_row, std::size_t end_row, const auto& visit) {
    Buffer<std::uint32_t> last_row(cardinality, ~std::uint32_t{0});
    for (std::uint32_t row = begin_row; row < end_row; ++row) {
      if (empty_is_null && offsets[row] == offsets[row + 1]) visit(0, row, 1);
      for (std::size_t i = offsets[row], end = offsets[row + 1]; i < end; ++i)
        if (std::exchange(last_row[ids[i]], row) != row) visit(ids[i], row, 1);
    }
  };
  return write_postings(sort_by_id(offsets.size() - 1, ids.size(), cardinality, for_each), kind);
}

ByteWriter write_null_bitmap(std::span<const std::uint8_t> nulls, BitmapKind kind) {
  Buffer<std::uint32_t> rows(nulls.size());
  std::size_t count = 0;
  for (std::size_t row = 0; row < nulls.size(); ++row) {
    rows[count] = row;
    count += nulls[row] != 0 ? 1 : 0;
  }
  ByteWriter out;
  if (count == 0) return out;
  Buffer<char> bitmap;
  append_bitmap({rows.data(), count}, kind, bitmap);
  out.sized(bytes_of(bitmap));
  return out;
}

void read_bitmap(std::string_view bitmap, BitmapKind kind, RowSet& rows) {
  if (!bitmap.empty()) kind == BitmapKind::Roaring ? read_roaring(bitmap, rows) : read_concise(bitmap, rows);
}

}  // namespace ovate::encoding
