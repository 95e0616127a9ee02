#include "segment/encoding/blobs.h"

#include "base/parallel.h"
#include "segment/encoding/smoosh.h"

namespace ovate::encoding {
namespace {

ByteWriter write_stream(std::string_view bytes, std::size_t value_bytes, Compression compression) {
  if (compression == Compression::None) compression = Compression::Uncompressed;
  CompressedStream stream = compress_stream(bytes, value_bytes, compression);
  ByteWriter out;
  out.byte(1);
  out.byte(compression_id(compression));
  out.big32(kBlockBytes);
  out.big32(stream.ends.size());
  out.copy(bytes_of(stream.ends));
  out.adopt(std::move(stream.blocks));
  return out;
}

Blocks read_stream(ByteReader in) {
  in.expect_version(1, "compressed values");
  const Compression compression = compression_of_id(in.byte());
  require(in.big32() == kBlockBytes, "the size of blocks is impossible");
  const std::string_view ends = in.take(std::size_t{4} * in.big32());
  return open_stream(ends, in.rest(), compression);
}

}  // namespace

CompressedStream compress_stream(std::string_view bytes, std::size_t value_bytes, Compression compression) {
  // Druid cannot open a stream with no block. No offset reaches this byte.
  if (bytes.empty()) bytes = "-";
  std::vector<Buffer<char>> blocks(divide_up(bytes.size(), kBlockBytes));
  parallel_for(blocks.size(), [&](std::size_t block) {
    Buffer<char> roomy;
    compress(compression, bytes.substr(block * kBlockBytes, kBlockBytes), value_bytes, roomy);
    blocks[block].append(roomy);
  });
  CompressedStream stream;
  std::uint32_t end = 0;
  for (auto& block : blocks) {
    stream.ends.push_back(end += block.size());
    stream.blocks.adopt(std::move(block));
  }
  return stream;
}

Blocks open_stream(std::string_view ends, std::string_view blocks, Compression compression) {
  std::vector<std::string_view> list;
  ByteReader rest(blocks);
  std::size_t start = 0;
  for (ByteReader in(ends); !in.at_end();) {
    const std::size_t end = in.native<std::uint32_t>();
    require(start < end, "the ends of blocks do not ascend");
    list.push_back(rest.take(end - std::exchange(start, end)));
  }
  return {std::move(list), compression, kBlockBytes};
}

void write_blobs(SmooshWriter& smoosh, const std::string& name, const BlobList& blobs, Compression compression) {
  ByteWriter header;
  header.byte(1);
  header.big32(blobs.size());
  smoosh.add(name, header);
  smoosh.add(name + "_offsets", write_stream(bytes_of(std::span(blobs.offsets).subspan(1)), 8, compression));
  smoosh.add(name + "_compressed", write_stream(bytes_of(blobs.bytes), 1, compression));
}

Blobs Blobs::open(const SmooshReader& smoosh, const std::string& name, std::size_t count) {
  ByteReader header = smoosh.open(name);
  header.expect_version(1, "compressed values");
  require(header.big32() == count, "the number of rows differs from that of __time");
  return {read_stream(smoosh.open(name + "_offsets")), read_stream(smoosh.open(name + "_compressed")), false};
}

BlobList Blobs::read(std::size_t begin, std::size_t end) const {
  BlobList blobs;
  blobs.offsets.resize(end - begin + 1);
  if (has_first_offset_ || begin > 0) {
    offsets_.read(8 * (has_first_offset_ ? begin : begin - 1), 8 * blobs.offsets.size(), blobs.offsets.data());
  } else {
    offsets_.read(0, 8 * end, blobs.offsets.data() + 1);
  }
  require(std::ranges::is_sorted(blobs.offsets) && blobs.offsets.back() <= bytes_.capacity(),
          "the offsets of values are impossible");
  const std::uint64_t first = blobs.offsets[0];
  for (std::uint64_t& offset : blobs.offsets) offset -= first;
  blobs.bytes.resize(blobs.offsets.back());
  bytes_.read(first, blobs.bytes.size(), blobs.bytes.data());
  return blobs;
}

}  // namespace ovate::encoding
