#pragma once

#include <cstdint>

namespace ovate {

enum class BitmapKind : std::uint8_t { Roaring, Concise };
/// Uncompressed keeps the blocks but stores them as they are; None has no blocks.
enum class Compression : std::uint8_t { Lz4, Lzf, Zstd, Uncompressed, None };
enum class LongEncoding : std::uint8_t { Longs, Auto };

/// Druid's indexSpec, with its defaults.
struct IndexSpec {
  BitmapKind bitmap = BitmapKind::Roaring;
  Compression dimension_compression = Compression::Lz4;
  Compression metric_compression = Compression::Lz4;
  Compression json_compression = Compression::Lz4;
  Compression complex_metric_compression = Compression::None;
  LongEncoding long_encoding = LongEncoding::Longs;
  /// 0 for plain UTF-8 dictionaries, else the number of strings in a front-coded bucket.
  std::uint8_t front_coding_bucket = 0;
  std::uint8_t front_coding_version = 0;
};

}  // namespace ovate
