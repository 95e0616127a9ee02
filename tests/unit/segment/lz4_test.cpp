#include <gtest/gtest.h>
#include <lz4.h>
#include <lz4hc.h>

#include "segment/encoding/bytes.h"
#include "segment/encoding/lz4_encoder.h"
#include "segment/samples.h"

namespace ovate::encoding {
namespace {

/// The size of the block, after checking that the library gives the bytes back into a buffer that just fits.
std::size_t checked_size(const std::string& bytes, std::size_t width) {
  Buffer<char> block;
  append_lz4(bytes, width, block);
  std::string restored(bytes.size(), '?');
  EXPECT_EQ(LZ4_decompress_safe(block.data(), restored.data(), block.size(), restored.size()), std::ssize(bytes));
  EXPECT_TRUE(restored == bytes) << bytes.size() << " bytes of width " << width;
  return block.size();
}

TEST(Lz4, TheLibraryReadsBlocksOfEveryWidthAndLength) {
  Random random(8);
  for (int i = 0; i < 3000; ++i) {
    const std::size_t width = 1 + random() % 8, size = i % 50 == 0 ? 65536 : 1 + random() % (i % 2 == 0 ? 60 : 3000);
    std::vector<std::uint64_t> values(1 + random() % (std::size_t{1} << random() % 11));
    const std::uint64_t varying_bits = random() >> random() % 64 << random() % 64;
    for (std::uint64_t& value : values) value = random() & varying_bits;
    std::string bytes;
    for (const std::uint32_t id : random_ids(random, divide_up(size, width), values.size()))
      bytes += bytes_of(std::span(&values[id], 1)).substr(0, width);
    checked_size(bytes.substr(0, size), width);
  }
}

TEST(Lz4, ComesCloseToTheLevelThatDruidUses) {
  Random random(9);
  std::uint64_t last = 1'700'000'000'000;
  const struct {
    const char* what;
    std::size_t width;
    std::function<std::uint64_t()> next;
  } columns[] = {
      {"times", 8, [&] { return last += random() % 200; }},
      {"small counts", 8, [&] { return 1 + random() % 7; }},
      {"keys", 8, [&] { return random() % 200'000; }},
      {"quantities", 8, [&] { return std::bit_cast<std::uint64_t>(static_cast<double>(random() % 50)); }},
      {"prices", 8, [&] { return std::bit_cast<std::uint64_t>(static_cast<double>(random() % 1'000'000) / 100); }},
      {"ratings", 4, [&] { return std::bit_cast<std::uint32_t>(static_cast<float>(random() % 50) / 10); }},
      {"flags", 1, [&] { return random() % 2; }},
      {"categories", 1, [&] { return random() % 7; }},
      {"days", 2, [&] { return 300 + random() % 60; }},
  };
  for (const auto& [what, width, next] : columns) {
    std::string bytes, best(LZ4_COMPRESSBOUND(65536), 0);
    while (bytes.size() < 65536) {
      const std::uint64_t value = next();
      bytes += bytes_of(std::span(&value, 1)).substr(0, width);
    }
    EXPECT_LE(checked_size(bytes, width),
              1.1 * LZ4_compress_HC(bytes.data(), best.data(), bytes.size(), best.size(), 9))
        << what;
  }
}

}  // namespace
}  // namespace ovate::encoding
