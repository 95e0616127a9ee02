#include "segment/encoding/compression.h"

#include <lz4.h>
#include <zstd.h>
extern "C" {
#include <liblzf/lzf.h>
}

#include <memory>

#include "base/error.h"
#include "segment/encoding/bytes.h"
#include "segment/encoding/lz4_encoder.h"

namespace ovate::encoding {
namespace {

struct Codec {
  Compression compression;
  std::uint8_t id;
  std::string_view name;
};

constexpr Codec kCodecs[] = {{Compression::Lz4, 1, "lz4"},
                             {Compression::Lzf, 0, "lzf"},
                             {Compression::Zstd, 2, "zstd"},
                             {Compression::Uncompressed, 0xFF, "uncompressed"},
                             {Compression::None, 0xFE, "none"}};

const Codec& codec_of(Compression compression) { return *std::ranges::find(kCodecs, compression, &Codec::compression); }

void compress_zstd(std::string_view block, Buffer<char>& out) {
  // The lowest level whose blocks stay within 5% of those of Druid's level, 22.
  constexpr int kLevel = 16;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const std::size_t bound = ZSTD_compressBound(block.size());
  const std::size_t written =
      ZSTD_compressCCtx(context.get(), out.extend(bound), bound, block.data(), block.size(), kLevel);
  if (ZSTD_isError(written) != 0) fail("zstd: {}", ZSTD_getErrorName(written));
  out.resize(out.size() - bound + written);
}

std::size_t decompress_zstd(std::string_view stored, std::span<char> out) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const std::size_t size = ZSTD_decompressDCtx(context.get(), out.data(), out.size(), stored.data(), stored.size());
  require(ZSTD_isError(size) == 0, "a zstd block does not decompress");
  return size;
}

// LZF comes in chunks: "ZV" 0 size:be16 bytes, or "ZV" 1 stored_size:be16 size:be16 compressed_bytes.
void compress_lzf(std::string_view block, Buffer<char>& out) {
  const auto append_size = [&](std::size_t size) { store(out.extend(2), swapped(static_cast<std::uint16_t>(size))); };
  Buffer<char> packed(block.size());
  while (!block.empty()) {
    const std::string_view chunk = block.substr(0, 0xFFFF);
    block.remove_prefix(chunk.size());
    const std::size_t size =
        chunk.size() > 2 ? lzf_compress(chunk.data(), chunk.size(), packed.data(), chunk.size() - 2) : 0;
    out.append(std::string_view(size > 0 ? "ZV\1" : "ZV\0", 3));
    if (size > 0) append_size(size);
    append_size(chunk.size());
    out.append(size > 0 ? std::string_view(packed.data(), size) : chunk);
  }
}

std::size_t decompress_lzf(std::string_view stored, std::span<char> out) {
  constexpr const char* kProblem = "an LZF block does not decompress";
  std::size_t total = 0;
  for (ByteReader in(stored); !in.at_end();) {
    require(in.take(2) == "ZV", kProblem);
    const bool is_packed = in.byte() != 0;
    const std::size_t stored_size = swapped(in.native<std::uint16_t>());
    const std::size_t size = is_packed ? swapped(in.native<std::uint16_t>()) : stored_size;
    const std::string_view chunk = in.take(stored_size);
    require(!chunk.empty() && size <= out.size() - total, kProblem);
    require(size == (is_packed ? lzf_decompress(chunk.data(), chunk.size(), out.data() + total, size)
                               : chunk.copy(out.data() + total, size)),
            kProblem);
    total += size;
  }
  return total;
}

}  // namespace

std::uint8_t compression_id(Compression compression) { return codec_of(compression).id; }

std::string_view compression_name(Compression compression) { return codec_of(compression).name; }

Compression compression_of_id(std::uint8_t id) {
  const Codec* codec = std::ranges::find(kCodecs, id, &Codec::id);
  require(codec != std::end(kCodecs), "the compression is unknown");
  return codec->compression;
}

void compress(Compression compression, std::string_view block, std::size_t value_bytes, Buffer<char>& out) {
  switch (compression) {
    case Compression::Lz4:
      return append_lz4(block, value_bytes, out);
    case Compression::Lzf:
      return compress_lzf(block, out);
    case Compression::Zstd:
      return compress_zstd(block, out);
    default:
      return out.append(block);
  }
}

std::size_t decompress(Compression compression, std::string_view stored, std::span<char> out) {
  switch (compression) {
    case Compression::Lz4: {
      const int size =
          LZ4_decompress_safe(stored.data(), out.data(), static_cast<int>(stored.size()), static_cast<int>(out.size()));
      require(size >= 0, "an LZ4 block does not decompress");
      return size;
    }
    case Compression::Lzf:
      return decompress_lzf(stored, out);
    case Compression::Zstd:
      return decompress_zstd(stored, out);
    default:
      return stored.copy(out.data(), out.size());
  }
}

std::size_t decompress_start(Compression compression, std::string_view stored, std::size_t wanted,
                             std::span<char> out) {
  if (compression != Compression::Lz4) return decompress(compression, stored, out);
  const int size = LZ4_decompress_safe_partial(stored.data(), out.data(), static_cast<int>(stored.size()),
                                               static_cast<int>(wanted), static_cast<int>(out.size()));
  require(size >= 0, "an LZ4 block does not decompress");
  return size;
}

}  // namespace ovate::encoding
