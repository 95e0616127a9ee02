#include "segment/encoding/ids.h"

#include "base/error.h"

namespace ovate::encoding {
namespace {

std::size_t width_for(std::size_t cardinality) {
  return std::max<std::size_t>(1, divide_up(std::bit_width(std::max<std::size_t>(cardinality, 1) - 1), 8));
}

std::size_t checked_width(std::size_t width) {
  require(width >= 1 && width <= 4, "the width of ids is impossible");
  return width;
}

template <class Narrow>
void narrow(std::span<const std::uint32_t> ids, char* __restrict out) {
  for (std::size_t i = 0; i < ids.size(); ++i) store(out + i * sizeof(Narrow), static_cast<Narrow>(ids[i]));
}

std::string_view pack(std::span<const std::uint32_t> ids, std::size_t width, Buffer<char>& scratch) {
  if (width == 4) return bytes_of(ids);
  scratch.resize(ids.size() * width + 1);
  char* out = scratch.data();
  if (width == 1) {
    narrow<std::uint8_t>(ids, out);
  } else if (width == 2) {
    narrow<std::uint16_t>(ids, out);
  } else {
    for (std::size_t i = 0; i < ids.size(); ++i) store(out + 3 * i, ids[i]);
  }
  return {out, ids.size() * width};
}

/// Each of these returns the largest id.
template <class Narrow>
std::uint32_t widen(const char* __restrict bytes, std::span<std::uint32_t> ids) {
  Narrow largest = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto id = load<Narrow>(bytes + i * sizeof(Narrow));
    ids[i] = id;
    largest = std::max(largest, id);
  }
  return largest;
}

std::uint32_t unpack(const char* padded_bytes, std::size_t width, bool big_endian, std::span<std::uint32_t> ids) {
  if (width == 1) return widen<std::uint8_t>(padded_bytes, ids);
  if (width == 2 && !big_endian) return widen<std::uint16_t>(padded_bytes, ids);
  const std::size_t unused_bits = 32 - 8 * width;
  std::uint32_t largest = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto word = load<std::uint32_t>(padded_bytes + i * width);
    ids[i] = big_endian ? swapped(word) >> unused_bits : word & (~std::uint32_t{0} >> unused_bits);
    largest = std::max(largest, ids[i]);
  }
  return largest;
}

Buffer<char> pack_flat(std::span<const std::uint32_t> ids, std::size_t width) {
  Buffer<char> bytes(ids.size() * width + 4, 0);
  for (std::size_t i = 0; i < ids.size(); ++i) store(&bytes[i * width], swapped(ids[i] << (32 - 8 * width)));
  bytes.resize(bytes.size() - width);
  return bytes;
}

void append_blocks(ByteWriter& out, std::span<const std::uint32_t> ids, std::size_t width, Compression compression) {
  const std::size_t per_block = std::bit_floor(kBlockBytes / width);
  out.big32(ids.size());
  out.big32(per_block);
  out.byte(compression_id(compression));
  out.adopt(write_blocks(ids.size(), per_block, width, compression,
                         [&](std::size_t begin, std::size_t end, Buffer<char>& scratch) {
                           return pack(ids.subspan(begin, end - begin), width, scratch);
                         }));
}

}  // namespace

ByteWriter write_ids(std::span<const std::uint32_t> ids, std::size_t cardinality, Compression compression) {
  const std::size_t width = width_for(cardinality);
  ByteWriter out;
  out.byte(is_flat(compression) ? 0 : 2);
  out.byte(width);
  if (is_flat(compression)) {
    Buffer<char> bytes = pack_flat(ids, width);
    out.big32(bytes.size());
    out.adopt(std::move(bytes));
  } else {
    append_blocks(out, ids, width, compression);
  }
  return out;
}

ByteWriter write_id_lists(std::span<const std::uint32_t> ids, std::span<const std::uint32_t> offsets,
                          std::size_t cardinality, Compression compression) {
  ByteWriter out;
  if (is_flat(compression)) {
    const std::size_t width = width_for(cardinality);
    Buffer<char> bytes = pack_flat(ids, width);
    out.byte(1);
    out.byte(width);
    out.big32(4 * offsets.size() + bytes.size());
    out.big32(offsets.size() - 1);
    for (const std::uint32_t end : offsets.subspan(1)) out.big32(end * width);
    out.adopt(std::move(bytes));
  } else {
    out.byte(3);
    out.byte(2);
    append_blocks(out, offsets, 4, compression);
    out.adopt(write_ids(ids, cardinality, compression));
  }
  return out;
}

Ids::Ids(ByteReader& in, const SmooshReader& smoosh, std::size_t cardinality) : cardinality_(cardinality) {
  const bool flat = in.peek() == 0;
  in.expect_version(flat ? 0 : 2, "ids");
  width_ = checked_width(in.byte());
  if (flat) {
    open_flat(in.sized(), width_);
  } else {
    open_blocks(in, smoosh);
  }
}

void Ids::open_blocks(ByteReader& in, const SmooshReader& smoosh) {
  size_ = in.big32();
  const std::size_t per_block = in.big32();
  const Compression compression = compression_of_id(in.byte());
  blocks_ = Blocks::of_values(in, smoosh, compression, size_, per_block, 8 * width_);
}

void Ids::open_flat(std::string_view bytes, std::size_t width) {
  require(bytes.size() >= 4 - width, "ids lack their padding");
  blocks_ = Blocks(bytes);
  width_ = width;
  size_ = (bytes.size() - (4 - width)) / width;
  big_endian_ = true;
}

Buffer<std::uint32_t> Ids::read(std::size_t begin, std::size_t end) const {
  require(begin <= end && end <= size_, "a row lies beyond the stored ids");
  Buffer<std::uint32_t> ids(end - begin);
  Buffer<char> bytes;
  // In steps that stay in the processor's cache, and that end where blocks do.
  for (std::size_t first = begin, last = 0; first < end; first = last) {
    last = std::min(end, (first / kBlockBytes + 1) * kBlockBytes);
    bytes.resize((last - first) * width_);
    blocks_.read(first * width_, bytes.size(), bytes.data());
    require(unpack(bytes.data(), width_, big_endian_, {&ids[first - begin], last - first}) < cardinality_,
            "an id lies outside its dictionary");
  }
  return ids;
}

std::string Ids::describe() const {
  return text("{}-byte ids, {}", width_, big_endian_ ? "uncompressed" : compression_name(blocks_.compression()));
}

IdLists::IdLists(ByteReader& in, const SmooshReader& smoosh, std::size_t cardinality) : is_flat_(in.peek() == 1) {
  if (is_flat_) {
    in.byte();
    const std::size_t width = checked_width(in.byte());
    ByteReader body(in.sized());
    offsets_.open_flat(body.take(std::size_t{4} * body.big32()), 4);
    ids_.open_flat(body.rest(), width);
    ids_.cardinality_ = cardinality;
    return;
  }
  in.expect_version(3, "multi-value ids");
  in.expect_version(2, "multi-value offsets");
  offsets_.open_blocks(in, smoosh);
  require(offsets_.size() > 0, "multi-value offsets are missing");
  ids_ = Ids(in, smoosh, cardinality);
}

void IdLists::read(std::size_t begin, std::size_t end, Buffer<std::uint32_t>& ids,
                   Buffer<std::uint32_t>& offsets) const {
  if (is_flat_) {
    offsets = Buffer<std::uint32_t>(begin == 0 ? 1 : 0, 0);
    offsets.append(offsets_.read(begin == 0 ? 0 : begin - 1, end));
    for (std::uint32_t& offset : offsets) offset /= ids_.width_;
  } else {
    offsets = offsets_.read(begin, end + 1);
  }
  require(std::ranges::is_sorted(offsets), "multi-value offsets descend");
  const std::uint32_t first = offsets[0];
  ids = ids_.read(first, offsets.back());
  for (std::uint32_t& offset : offsets) offset -= first;
}

}  // namespace ovate::encoding
