#include <gtest/gtest.h>

#include "base/json.h"
#include "base/parallel.h"
#include "column/gather.h"
#include "segment/encoding/bitmaps.h"
#include "segment/encoding/concise.h"
#include "segment/encoding/ids.h"
#include "segment/encoding/numbers.h"
#include "segment/encoding/roaring.h"
#include "segment/encoding/smile.h"
#include "segment/encoding/smoosh.h"
#include "segment/samples.h"

namespace ovate::encoding {
namespace {

std::string joined(const ByteWriter& writer) {
  std::string bytes;
  for (const auto& piece : writer.pieces()) bytes += bytes_of(piece);
  return bytes;
}

std::string hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += text("{:02x}", static_cast<std::uint8_t>(byte));
  return digits;
}

const SmooshReader& no_parts() {
  static const SegmentFile kFiles[] = {{"meta.smoosh", "v1,0,0\n"}};
  static const SmooshReader kSmoosh(kFiles);
  return kSmoosh;
}

constexpr Compression kCompressions[] = {Compression::Lz4, Compression::Lzf, Compression::Uncompressed,
                                         Compression::None};

TEST(Bitmaps, HaveTheBytesOfTheirFormats) {
  const auto encoded = [](auto append, const Buffer<std::uint32_t>& rows) {
    Buffer<char> out;
    append(rows, out);
    return hex(bytes_of(out));
  };
  EXPECT_EQ(encoded(append_roaring, {5, 65537}),
            "3a30000002000000"
            "00000000"
            "01000000"
            "18000000"
            "1a000000"
            "0500"
            "0100");
  EXPECT_EQ(encoded(append_roaring, {1, 2, 3}),
            "3a30000001000000"
            "00000200"
            "10000000"
            "010002000300");
  EXPECT_EQ(encoded(append_roaring, {1, 2, 3, 4}),
            "3b300000"
            "01"
            "00000300"
            "0100"
            "01000300");
  EXPECT_EQ(encoded(append_concise, {3, 5, 100}),
            "80000028"
            "00000001"
            "80000080");
  EXPECT_EQ(encoded(append_concise, {3, 100}),
            "08000002"
            "80000080");
  EXPECT_EQ(encoded(append_concise, row_numbers(92, 1)), "42000002");
}

TEST(Bitmaps, HoldTheRowsOfEachId) {
  Random random(5);
  for (const std::size_t cardinality : {1, 2, 3, 40, 300}) {
    const std::size_t rows = 540'000 + random() % 64;
    const Buffer<std::uint32_t> ids = random_ids(random, rows, cardinality);
    std::vector<Buffer<std::uint32_t>> expected(cardinality);
    for (std::uint32_t row = 0; row < rows; ++row) expected[ids[row]].push_back(row);
    for (const BitmapKind kind : {BitmapKind::Roaring, BitmapKind::Concise}) {
      const std::string bytes = joined(write_bitmap_index(ids, cardinality, kind));
      ByteReader in(bytes);
      const Indexed bitmaps(in, no_parts());
      for (std::size_t id = 0; id < cardinality; ++id) {
        RowSet found(rows);
        read_bitmap(bitmaps[id], kind, found);
        ASSERT_TRUE(found.list(0, rows) == expected[id]) << id << " of " << cardinality;
      }
    }
  }
}

TEST(Bitmaps, OfListsAreTheSameFromAnyNumberOfThreads) {
  Random random(6);
  const Buffer<std::uint32_t> ids = random_ids(random, 900'000, 50);
  Buffer<std::uint32_t> offsets = {0};
  while (offsets.back() < ids.size())
    offsets.push_back(std::min<std::size_t>(offsets.back() + random() % 9, ids.size()));
  const auto written_by = [&](std::size_t threads) {
    std::string bytes;
    with_threads(threads, [&] { bytes = joined(write_bitmap_index(ids, offsets, 50, BitmapKind::Roaring, true)); });
    return bytes;
  };
  EXPECT_TRUE(written_by(3) == written_by(1));
}

TEST(Smoosh, APartDoesNotWaitForALargeOne) {
  struct Interrupted : MemoryFiles {
    std::function<void()> meanwhile;
    void append(const std::string& name, std::span<const char> bytes) override {
      if (meanwhile) std::exchange(meanwhile, nullptr)();
      MemoryFiles::append(name, bytes);
    }
  } output;
  SmooshWriter smoosh(output, kMaxSegmentFileBytes);
  const auto add = [&](const std::string& name, std::size_t size) {
    ByteWriter part;
    part.copy(std::string(size, name[0]));
    smoosh.add(name, part);
  };
  output.meanwhile = [&] { add("beside", 3); };
  add("large", 5'000'000);
  add("after", 2);
  smoosh.finish();
  EXPECT_EQ(output.files["meta.smoosh"], "v1,2147483647,2\nafter,0,5000000,5000002\nbeside,1,0,3\nlarge,0,0,5000000\n");
  EXPECT_TRUE(output.files["00000.smoosh"].ends_with("llaa"));
  EXPECT_EQ(output.files["00001.smoosh"], "bbb");
}

TEST(RowSet, CombinesAndCountsWithinRanges) {
  RowSet middle(130), odd(130);
  middle.add_range(63, 129);
  for (std::size_t row = 1; row < 130; row += 2) odd.add(row);
  EXPECT_EQ(middle.count(0, 130), 66U);
  EXPECT_TRUE(middle.list(60, 66) == Buffer<std::uint32_t>({3, 4, 5}));
  middle.invert();
  EXPECT_EQ(middle.count(0, 130), 64U);
  EXPECT_EQ((middle &= odd).count(0, 130), 32U);
  EXPECT_EQ((middle |= odd).count(64, 128), 32U);
}

// Druid writes these only past 2 GB.
TEST(Indexed, ReadsAListThatSpansSeveralParts) {
  using namespace std::string_view_literals;
  const SegmentFile files[] = {{"meta.smoosh", "v1,99,1\nx_header,0,0,12\nx_value_0,0,12,21\nx_value_1,0,21,27\n"},
                               {"00000.smoosh", "\5\0\0\0\11\0\0\0\6\0\0\0\0\0\0\0a\377\377\377\377\0\0\0\0bc"sv}};
  ByteReader in("\2\0\0\0\0\1\0\0\0\3\0\0\0\1x"sv);
  const Indexed list(in, SmooshReader(files));
  ASSERT_EQ(list.size(), 3U);
  EXPECT_EQ(list[0], "a");
  EXPECT_TRUE(is_null(list[1]));
  EXPECT_EQ(list[2], "bc");
}

TEST(Ids, ReadBackInEveryWidthAndRange) {
  Random random(6);
  for (const std::size_t cardinality : {256, 257, 65537, 1 << 25}) {
    const Buffer<std::uint32_t> ids = random_ids(random, 140'000, cardinality);
    for (const Compression compression : kCompressions) {
      const std::string bytes = joined(write_ids(ids, cardinality, compression));
      ByteReader in(bytes);
      const Ids stored(in, no_parts(), cardinality);
      ASSERT_TRUE(in.at_end());
      for (const std::size_t begin : {0, 1, 16384, 65535, 139'999}) {
        const std::size_t end = begin == 0 ? ids.size() : begin + random() % (ids.size() - begin + 1);
        ASSERT_TRUE(stored.read(begin, end) == Buffer<std::uint32_t>({ids.data() + begin, ids.data() + end}));
      }
    }
  }
}

TEST(Longs, ReadBackInEveryPackedWidth) {
  Random random(7);
  for (const int bits : {1, 2, 3, 8, 9, 13, 17, 21, 25, 33, 41, 49, 57, 64}) {
    Buffer<std::int64_t> values(bits <= 4 ? 530'001 / bits : 40'001);
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random()) >> (64 - bits);
    for (const Compression compression : {Compression::Lz4, Compression::None}) {
      const std::string bytes = joined(write_numbers(values, compression, LongEncoding::Auto));
      ASSERT_LT(bytes.size(), values.size() * (bits + 8) / 8);
      const Numbers stored(ByteReader(bytes), no_parts(), 8);
      ASSERT_TRUE(stored.read<std::int64_t>(0, values.size()) == values) << bits;
      for (int i = 0; i < 20; ++i) {
        const std::size_t row = random() % values.size();
        ASSERT_EQ(stored.read<std::int64_t>(row, row + 1)[0], values[row]) << bits;
      }
    }
  }
}

TEST(Smile, WritesTheFormsOfItsSpecification) {
  Buffer<char> out;
  append_smile(parse_json(R"([{"a": -1}, {"a": 100, "é": "hi"}, null])"), out);
  EXPECT_EQ(hex(bytes_of(out)),
            "3a290a05"
            "f8"
            "fa8061c1fb"
            "fa40240388"
            "c0c3a9416869fb"
            "21f9");
}

TEST(Smile, KeepsObjectsWithMoreNamesThanItCanShare) {
  Value object = Value::object();
  for (int i = 0; i < 1024; ++i) object.set(text("{:0{}}", i, 1 + i % 70), i);
  const Value value = Value::array({object, object, Value::object({{"0", 1}})});
  Buffer<char> out;
  append_smile(value, out);
  EXPECT_EQ(parse_smile(bytes_of(out)), value);
}

TEST(Smile, ReadsBigNumbersAndBinaryValues) {
  using namespace std::string_view_literals;
  EXPECT_EQ(parse_smile(":)\n\x05\x26\x82\x00\x40\x00"sv), 256.0);
  EXPECT_EQ(parse_smile(":)\n\x05\x2A\x82\x81\x7D\x01"sv), -0.5);
  EXPECT_EQ(parse_smile(":)\n\x05\xFD\x82hi"sv), "aGk=");
}

}  // namespace
}  // namespace ovate::encoding
