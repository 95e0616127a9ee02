#include "segment/encoding/indexed.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "segment/encoding/smoosh.h"

namespace ovate::encoding {

ByteWriter write_indexed(std::size_t count, std::size_t items_per_call, bool sorted,
                         const std::function<void(std::size_t, std::size_t, ItemWriter&)>& write) {
  std::vector<ItemWriter> chunks(divide_up(count, items_per_call));
  parallel_for(chunks.size(), [&](std::size_t chunk) {
    ItemWriter items;  // Local, so that threads share no cache line.
    write(chunk * items_per_call, std::min(count, (chunk + 1) * items_per_call), items);
    chunks[chunk] = std::move(items);
  });

  // Offsets may wrap here, but only in a part that is then refused for its size.
  Buffer<char> ends;
  ends.reserve(4 * count);
  std::size_t value_bytes = 0;
  for (const auto& chunk : chunks) {
    char* next = ends.extend(4 * chunk.ends_.size());
    for (const std::uint32_t end : chunk.ends_)
      store(std::exchange(next, next + 4), swapped(static_cast<std::uint32_t>(value_bytes + end)));
    value_bytes += chunk.bytes_.size();
  }
  OVATE_CHECK(ends.size() == 4 * count);

  ByteWriter out;
  out.byte(1);
  out.byte(sorted ? 1 : 0);
  out.big32(4 + ends.size() + value_bytes);
  out.big32(count);
  out.adopt(std::move(ends));
  for (auto& chunk : chunks) out.adopt(std::move(chunk.bytes_));
  return out;
}

ByteWriter write_indexed(std::span<const std::string_view> items) {
  const auto is_out_of_order = [](std::string_view left, std::string_view right) {
    return right.data() == nullptr || (left.data() != nullptr && compare_as_java(left, right) >= 0);
  };
  const bool sorted = std::ranges::adjacent_find(items, is_out_of_order) == items.end();
  return write_indexed(items.size(), items.size() + 1, sorted, [&](std::size_t, std::size_t, ItemWriter& out) {
    for (const std::string_view item : items) out.add(item);
  });
}

Indexed::Indexed(ByteReader& in, const SmooshReader& smoosh) {
  if (in.peek() != 2) {
    in.expect_version(1, "a list");
    in.byte();
    ByteReader body(in.sized());
    ends_ = body.take(std::size_t{4} * body.big32());
    values_ = {body.rest()};
    return;
  }
  in.take(2);
  big_endian_ = false;
  part_shift_ = in.big32();
  require(part_shift_ < 32, "a list has a bad header");
  const std::size_t count = in.big32();
  const std::string_view name = in.sized();
  ends_ = smoosh.open(text("{}_header", name)).take(4 * count);
  for (std::size_t part = 0; part < divide_up(count, std::size_t{1} << part_shift_); ++part)
    values_.push_back(smoosh.open(text("{}_value_{}", name, part)).rest());
}

}  // namespace ovate::encoding
