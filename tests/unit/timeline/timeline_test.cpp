#include "timeline/timeline.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/json.h"

namespace ovate {
namespace {

SegmentRecord segment(Interval chunk, std::string version, std::int32_t partition = 0, std::int32_t core = 1) {
  return {.datasource = "d",
          .interval = chunk,
          .version = std::move(version),
          .shard = {.partition = partition, .core_partitions = core}};
}

std::string shown(const std::vector<SegmentPart>& parts) {
  std::string all;
  for (const auto& [segment, interval] : parts)
    all += text("{}-{}:{}.{} ", interval.start, interval.end, segment->version, segment->shard.partition);
  return all;
}

ShardSpec shard_of(std::string_view json) {
  const Value parsed = parse_json(json);
  return ShardSpec::from_json(JsonReader(parsed));
}

TEST(Timeline, ALaterVersionHidesOnlyItsOwnChunk) {
  const Timeline timeline({segment({0, 30}, "a"), segment({10, 20}, "b")});
  EXPECT_EQ(shown(timeline.visible_parts()), "0-10:a.0 10-20:b.0 20-30:a.0 ");
  EXPECT_EQ(shown(timeline.visible_parts({{25, 40}, {5, 12}, {6, 7}})), "5-10:a.0 10-12:b.0 25-30:a.0 ");
  EXPECT_FALSE(timeline.is_overshadowed(segment({0, 30}, "a")));
  EXPECT_TRUE(timeline.is_overshadowed(segment({12, 15}, "a")));
}

TEST(Timeline, AVersionShowsOnlyWithAllItsCorePartitions) {
  std::vector segments = {segment({0, 10}, "a"), segment({0, 10}, "b", 0, 2), segment({0, 10}, "b", 2, 2)};
  EXPECT_EQ(shown(Timeline(segments).visible_parts()), "0-10:a.0 ");
  segments.push_back(segment({0, 10}, "b", 1, 2));
  EXPECT_EQ(shown(Timeline(segments).visible_parts()), "0-10:b.0 0-10:b.1 0-10:b.2 ");
}

TEST(Timeline, ATombstoneHidesButIsNotRead) {
  SegmentRecord tombstone = segment({0, 5}, "b");
  tombstone.shard = {.kind = ShardSpec::Kind::Tombstone};
  const Timeline timeline({segment({0, 10}, "a"), tombstone});
  EXPECT_EQ(timeline.entries().size(), 2);
  EXPECT_EQ(shown(timeline.visible_parts()), "5-10:a.0 ");
}

TEST(Timeline, AWholeMinorVersionReplacesItsRootPartitions) {
  const auto overwriting = [](int partition) {
    SegmentRecord record = segment({0, 10}, "a");
    record.shard = shard_of(text(R"({{"type": "numbered_overwrite", "partitionId": {}, "startRootPartitionId": 0,
        "endRootPartitionId": 2, "minorVersion": 1, "atomicUpdateGroupSize": 2}})",
                                 partition));
    return record;
  };
  std::vector segments = {segment({0, 10}, "a", 0, 0), segment({0, 10}, "a", 1, 0), segment({0, 10}, "a", 2, 0),
                          overwriting(32768)};
  EXPECT_EQ(shown(Timeline(segments).visible_parts()), "0-10:a.0 0-10:a.1 0-10:a.2 ");
  segments.push_back(overwriting(32769));
  EXPECT_EQ(shown(Timeline(segments).visible_parts()), "0-10:a.2 0-10:a.32768 0-10:a.32769 ");
}

TEST(Timeline, AgreesWithPaintingEachInstant) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<SegmentRecord> segments;
    std::string painted(60, ' ');
    for (int letter = 0; letter < round % 12; ++letter) {
      const auto version = static_cast<char>('a' + letter);
      const auto start = static_cast<Instant>(random() % 40);
      const Interval chunk{start, start + 1 + static_cast<Instant>(random() % 20)};
      const bool is_complete = random() % 4 != 0;
      segments.push_back(segment(chunk, {version}, 0, is_complete ? 1 : 2));
      if (is_complete) std::fill(painted.begin() + chunk.start, painted.begin() + chunk.end, version);
    }
    std::ranges::shuffle(segments, random);
    const Timeline timeline(segments);
    std::string seen(60, ' ');
    for (const auto& [record, part] : timeline.visible_parts())
      std::fill(seen.begin() + part.start, seen.begin() + part.end, record->version[0]);
    ASSERT_EQ(seen, painted);
    for (const SegmentRecord& record : segments) {
      const auto is_higher = [&](char version) { return version > record.version[0]; };
      ASSERT_EQ(timeline.is_overshadowed(record),
                std::all_of(&painted[record.interval.start], &painted[record.interval.end], is_higher));
    }
  }
}

TEST(Timeline, TakesAHundredThousandChunksOverOneWideOne) {
  std::vector<SegmentRecord> segments = {segment(kEternity, "a")};
  for (Instant start = 0; start < 200'000; start += 2) segments.push_back(segment({start, start + 1}, "b"));
  const Timeline timeline(std::move(segments));
  EXPECT_EQ(timeline.entries().size(), 200'001);
  EXPECT_EQ(shown(timeline.visible_parts({{1000, 1002}})), "1000-1001:b.0 1001-1002:a.0 ");
}

TEST(ShardSpec, KeepsDruidsJson) {
  for (
      const char* json : {
          R"({"type": "numbered", "partitionNum": 3, "partitions": 2})",
          R"({"type": "tombstone", "partitionNum": 0, "partitions": 0})",
          R"({"type": "hashed", "partitionNum": 0, "partitions": 1, "bucketId": 1, "numBuckets": 2, "partitionDimensions": ["a"], "partitionFunction": null})",
          R"({"type": "single", "start": null, "end": "m", "dimension": "a", "partitionNum": 0, "numCorePartitions": 2})",
          R"({"type": "range", "dimensions": ["a", "b"], "start": ["x", null], "end": null, "partitionNum": 1, "numCorePartitions": 2})",
          R"({"type": "linear", "partitionNum": 7})",
      }) {
    EXPECT_EQ(shard_of(json).to_json(), parse_json(json)) << json;
  }
}

TEST(SegmentRecord, HasDruidsIdAndKeepsItsOwnFields) {
  SegmentRecord record = segment(parse_interval("2024-01-01/2024-01-02"), "v", 2);
  record.dimensions = {"a,b", "c"};
  record.rows = 5;
  EXPECT_EQ(record.id(), "d_2024-01-01T00:00:00.000Z_2024-01-02T00:00:00.000Z_v_2");
  const Value json = record.to_json(true);
  EXPECT_EQ(SegmentRecord::from_json(JsonReader(json)).to_json(true), json);
  EXPECT_EQ(record.to_json().find("totalRows"), nullptr);
}

}  // namespace
}  // namespace ovate
