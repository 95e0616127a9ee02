#include "segment/encoding/roaring.h"

#include "base/vectorized.h"

namespace ovate::encoding {
namespace {

constexpr std::uint32_t kCookie = 12346;
constexpr std::uint32_t kCookieWithRuns = 12347;
constexpr std::size_t kMinContainersWithStarts = 4;
constexpr std::size_t kMaxListRows = 4096;
constexpr std::size_t kBitsetBytes = 8192;

using Rows = std::span<const std::uint32_t>;

struct Container {
  const std::uint32_t* first;
  std::uint32_t size;
  /// 0 unless it is smallest as runs.
  std::uint32_t runs;

  std::size_t bytes() const {
    return runs > 0 ? 2 + std::size_t{4} * runs : std::min(std::size_t{2} * size, kBitsetBytes);
  }
};

std::uint32_t descriptor(std::uint32_t row, std::size_t size) {
  return row >> 16 | static_cast<std::uint32_t>(size - 1) << 16;
}

OVATE_VECTORIZED std::uint32_t count_runs(Rows rows) {
  std::uint32_t runs = 1;
  for (std::size_t i = 1; i < rows.size(); ++i) runs += rows[i] != rows[i - 1] + 1 ? 1 : 0;
  return runs;
}

/// Runs pay only where three rows follow each other.
bool has_only_lists(Rows rows) {
  std::uint32_t found = 0;
  for (std::size_t i = 2; i < rows.size(); ++i) found |= rows[i] == rows[i - 2] + 2 ? 1 : 0;
  return found == 0;
}

/// The common case for a rare value. Its containers hold a row or two each, so the loops do not branch on their ends.
void append_lists(Rows rows, Buffer<char>& out) {
  std::uint32_t count = 1;
  for (std::size_t i = 1; i < rows.size(); ++i) count += (rows[i] ^ rows[i - 1]) >> 16 != 0 ? 1 : 0;
  const std::uint32_t header_bytes = 8 + 8 * count;
  char* bytes = out.extend(header_bytes + 2 * rows.size());
  store(bytes, kCookie);
  store(bytes + 4, count);
  char* place = bytes + 8;
  std::uint32_t first = 0, previous = rows[0];
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    const std::uint32_t row = rows[i], if_new = (row ^ previous) >> 16 != 0 ? ~0U : 0;
    place += if_new & 4;
    first += if_new & (i - first);
    store(place, descriptor(row, i - first + 1));
    store(place + 4 * count, header_bytes + 2 * first);
    store(bytes + header_bytes + 2 * i, static_cast<std::uint16_t>(row));
    previous = row;
  }
}

void store_runs(Rows rows, std::uint32_t runs, char* out) {
  store(out, static_cast<std::uint16_t>(runs));
  char* place = out + 2;
  std::uint32_t first = rows[0], previous = first - 1;
  const auto extend_to = [&](std::uint32_t row) {
    store(place, (first & 0xFFFF) | (row - first) << 16);
    previous = row;
  };
  constexpr std::size_t kStretch = 8;
  for (std::size_t begin = 0; begin < rows.size(); begin += kStretch) {
    const Rows some = rows.subspan(begin, std::min(kStretch, rows.size() - begin));
    if (some.back() == previous + kStretch && some.size() == kStretch) {
      extend_to(some.back());
      continue;
    }
    for (const std::uint32_t row : some) {
      const std::uint32_t if_new = row != previous + 1 ? ~0U : 0;
      place += if_new & 4;
      first += if_new & (row - first);
      extend_to(row);
    }
  }
}

OVATE_VECTORIZED void store_bitset(Rows rows, char* out) {
  std::memset(out, 0, kBitsetBytes);
  std::uint64_t bits = 0;
  std::uint32_t previous = 0;
  for (const std::uint32_t row : rows) {
    bits = (bits & -std::uint64_t{(row ^ previous) < 64}) | std::uint64_t{1} << (row % 64);
    store(out + (row & 0xFFFF) / 64 * 8, bits);
    previous = row;
  }
}

void store_container(const Container& container, char* __restrict out) {
  const Rows rows(container.first, container.size);
  if (container.runs == 1) {
    store(out, std::uint16_t{1});
    store(out + 2, (rows[0] & 0xFFFF) | (container.size - 1) << 16);
  } else if (container.runs > 0) {
    store_runs(rows, container.runs, out);
  } else if (rows.size() > kMaxListRows) {
    store_bitset(rows, out);
  } else {
    for (std::size_t i = 0; i < rows.size(); ++i) store(out + 2 * i, static_cast<std::uint16_t>(rows[i]));
  }
}

void cut_into_containers(Rows rows, Buffer<Container>& containers) {
  containers.clear();
  while (!rows.empty()) {
    const auto size = static_cast<std::uint32_t>(std::ranges::upper_bound(rows, rows[0] | 0xFFFF) - rows.begin());
    const Container plain{rows.data(), size, 0}, as_runs{rows.data(), size, count_runs(rows.first(size))};
    containers.push_back(as_runs.bytes() < plain.bytes() ? as_runs : plain);
    rows = rows.subspan(size);
  }
}

void append_containers(std::span<const Container> containers, Buffer<char>& out) {
  const std::size_t count = containers.size(), origin = out.size();
  const bool has_runs = std::ranges::any_of(containers, [](const Container& container) { return container.runs > 0; });
  if (has_runs) {
    store(out.extend(4), static_cast<std::uint32_t>(kCookieWithRuns | (count - 1) << 16));
    out.resize(origin + 4 + divide_up(count, 8), 0);
    for (std::size_t i = 0; i < count; ++i)
      out[origin + 4 + i / 8] |= static_cast<char>((containers[i].runs > 0 ? 1 : 0) << (i % 8));
  } else {
    store(out.extend(8), kCookie | std::uint64_t{count} << 32);
  }
  for (const Container& container : containers) store(out.extend(4), descriptor(*container.first, container.size));
  if (!has_runs || count >= kMinContainersWithStarts) {
    std::size_t start = out.size() - origin + 4 * count;
    for (const Container& container : containers)
      store(out.extend(4), static_cast<std::uint32_t>(std::exchange(start, start + container.bytes())));
  }
  for (const Container& container : containers) store_container(container, out.extend(container.bytes()));
}

constexpr const char* kBeyondRows = "a bitmap holds a row that the segment lacks";

void read_runs(ByteReader& in, std::size_t base, RowSet& rows) {
  for (std::size_t runs = in.native<std::uint16_t>(); runs > 0; --runs) {
    const std::size_t first = base + in.native<std::uint16_t>(), end = first + in.native<std::uint16_t>() + 1;
    require(end <= rows.rows(), kBeyondRows);
    rows.add_range(first, end);
  }
}

void read_bitset(std::string_view bytes, std::size_t base, RowSet& rows) {
  for (std::size_t word = 0; word < kBitsetBytes / 8; ++word) {
    const auto bits = load<std::uint64_t>(bytes.data() + 8 * word);
    if (bits == 0) continue;
    require(base + 64 * word + std::bit_width(bits) <= rows.rows(), kBeyondRows);
    rows.add_word(base / 64 + word, bits);
  }
}

void read_list(std::string_view bytes, std::size_t base, RowSet& rows) {
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    const std::size_t row = base + load<std::uint16_t>(bytes.data() + at);
    require(row < rows.rows(), kBeyondRows);
    rows.add(row);
  }
}

}  // namespace

void append_roaring(Rows rows, Buffer<char>& out) {
  if (rows.size() <= kMaxListRows && has_only_lists(rows)) return append_lists(rows, out);
  thread_local Buffer<Container> containers;
  cut_into_containers(rows, containers);
  append_containers(containers, out);
}

void read_roaring(std::string_view bitmap, RowSet& rows) {
  ByteReader in(bitmap);
  const auto cookie = in.native<std::uint32_t>();
  const bool has_runs = (cookie & 0xFFFF) == kCookieWithRuns;
  require(has_runs || cookie == kCookie, "a bitmap is not Roaring");
  const std::size_t count = has_runs ? (cookie >> 16) + 1 : in.native<std::uint32_t>();
  const std::string_view is_run = in.take(has_runs ? divide_up(count, 8) : 0);
  ByteReader descriptors(in.take(4 * count));
  if (!has_runs || count >= kMinContainersWithStarts) in.take(4 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t base = std::size_t{descriptors.native<std::uint16_t>()} << 16;
    const std::size_t size = descriptors.native<std::uint16_t>() + 1;
    if (has_runs && (is_run[i / 8] >> (i % 8) & 1) != 0) {
      read_runs(in, base, rows);
    } else if (size > kMaxListRows) {
      read_bitset(in.take(kBitsetBytes), base, rows);
    } else {
      read_list(in.take(2 * size), base, rows);
    }
  }
}

}  // namespace ovate::encoding
