#include <gtest/gtest.h>

#include "error_message.h"
#include "ingest/hashing.h"
#include "ingest/memory_pipeline.h"

namespace ovate {
namespace {

std::vector<Value> numbered_rows(int count) {
  std::vector<Value> rows;
  for (int i = 0; i < count; ++i) rows.push_back(Value::object({{"t", count - i}, {"id", "row " + std::to_string(i)}}));
  return rows;
}

class IngestionTest : public testing::Test, public MemoryPipeline {
 protected:
  IngestionTest() {
    schema.dimensions = {.discovery = DimensionsSpec::Discovery::Strings, .exclusions = {"t"}};
    schema.granularity = {.segment = *Granularity::named("day"), .rollup = false};
  }
};

}  // namespace

TEST(Hashing, Murmur3HasItsPublishedValues) {
  EXPECT_EQ(murmur3_32(""), 0);
  EXPECT_EQ(murmur3_32("The quick brown fox jumps over the lazy dog"), 0x2E4FF723);
}

TEST_F(IngestionTest, PushesEveryTimeMaxTotalRowsWait) {
  tuning.partitions.max_total_rows = 400;
  tuning.partitions.rows_per_segment = 300;
  batch_rows = 7;
  std::vector<std::int64_t> sizes;
  for (const SegmentRecord& segment : run(numbered_rows(1000))) sizes.push_back(*segment.rows);
  EXPECT_EQ(sizes, (std::vector<std::int64_t>{300, 100, 300, 100, 200}));
}

TEST_F(IngestionTest, StringsThatAreAllDistinctOutgrowTheDictionary) {
  batch_rows = 5000;
  const std::vector<Value> input = numbered_rows(80'000);
  const std::vector<Value> rows = sink.rows_of(run(input).at(0));
  ASSERT_EQ(rows.size(), input.size());
  for (std::size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(rows[i]["id"], input[input.size() - 1 - i]["id"]);
}

TEST_F(IngestionTest, ThreadsRollUpIntoLongRunsTogether) {
  constexpr std::int64_t kGroups = 70'000;
  schema.granularity.rollup = true;
  schema.dimensions = {.listed = {{{.name = "id", .type = ColumnType{ColumnType::Kind::Long}}}}};
  schema.metrics = {fold("sum", Fold::Sum)};
  resources.threads = 3;
  batch_rows = 1000;
  std::vector<Value> input;
  for (std::int64_t row = 0; row < 2 * kGroups; ++row) {
    input.push_back(Value::object({{"t", 0}, {"id", row % kGroups}, {"v", row}}));
  }
  const std::vector<Value> stored = sink.rows_of(run(input).at(0));
  ASSERT_EQ(stored.size(), kGroups);
  for (std::int64_t id = 0; id < kGroups; ++id) ASSERT_EQ(stored[id]["sum"].as_long(), 2 * id + kGroups);
}

TEST_F(IngestionTest, RowsWhoseHashesCollideDoNotRollUp) {
  schema.granularity.rollup = true;
  batch_rows = 50'000;
  resources.threads = 1;
  std::vector<Value> rows;
  // Among this many rows, a few pairs share the 32 bits of hash that the group table keeps.
  for (std::int64_t i = 0; i < 300'000; ++i) rows.push_back(Value::object({{"t", i * i % 86'399'981}}));
  std::vector<std::int64_t> times;
  for (const Value& row : rows) times.push_back(row["t"].as_long());
  std::ranges::sort(times);
  run(rows);
  EXPECT_EQ(counts.stored, std::ranges::unique(times).begin() - times.begin());
}

TEST_F(IngestionTest, ALongRollsUpWithTheEqualDouble) {
  schema.granularity.rollup = true;
  schema.dimensions.discovery = DimensionsSpec::Discovery::Automatic;
  run(parse_json(R"([{"t":1,"x":1},{"t":1,"x":1.0},{"t":1,"x":2.5}])").as_array());
  EXPECT_EQ(counts.stored, 2);
}

TEST_F(IngestionTest, ABadValueNamesItsPlaceAndFailsByDefault) {
  schema.dimensions.listed = {{{.name = "n", .type = ColumnType{ColumnType::Kind::Long}}}};
  const std::vector<Value> rows = {Value::object({{"t", 1}, {"n", 1}}), Value::object({{"t", 2}, {"n", "many"}})};
  const std::string message = error_message([&] { run(rows); });
  EXPECT_MENTIONS(message, R"(rows, line 2: column "n": the value "many")");
  EXPECT_MENTIONS(message, "--max-parse-exceptions");
}

TEST_F(IngestionTest, AccountsForEveryRow) {
  schema.dimensions.listed = {{{.name = "n", .type = ColumnType{ColumnType::Kind::Long}}}};
  schema.granularity.intervals = {{0, 1}};
  tuning.max_parse_exceptions = 2;
  run(parse_json(R"([{"t":1e9},{"t":"never"},{"t":1,"n":"many"},{"t":2,"n":2}])").as_array());
  EXPECT_EQ(std::vector<std::int64_t>({counts.outside_intervals, counts.unparseable, counts.processed_with_error,
                                       counts.processed, counts.stored}),
            std::vector<std::int64_t>({1, 1, 1, 1, 2}));
  ASSERT_EQ(bad_rows.size(), 2);
  EXPECT_EQ(bad_rows[1].origin.line, 3);
}

TEST_F(IngestionTest, AnAppendJoinsStoredChunksAndKeepsClearOfThem) {
  constexpr Instant kHour = 3'600'000;
  existing_chunks = {{8 * kHour, 9 * kHour}};
  std::vector<Value> rows;
  for (const int hour : {3, 8, 10, 30}) rows.push_back(Value::object({{"t", hour * kHour}}));
  std::vector<Interval> hours;
  for (const SegmentRecord& segment : run(rows))
    hours.push_back({segment.interval.start / kHour, segment.interval.end / kHour});
  EXPECT_EQ(hours, (std::vector<Interval>{{0, 6}, {8, 9}, {10, 11}, {24, 48}}));
}

TEST_F(IngestionTest, AnUnwritableTemporaryFolderIsNamed) {
  tuning.max_rows_in_memory = 10;
  resources.temp_dir = "/nonexistent";
  EXPECT_MENTIONS(error_message([&] { run(numbered_rows(100)); }), "/nonexistent: No such file");
}

}  // namespace ovate
