#include <gtest/gtest.h>

#include <random>

#include "base/strings.h"
#include "ingest/hashing.h"
#include "ingest/memory_pipeline.h"

// The engine against a std::map, over seeded mixes of every setting that should not change the rows.

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Partitioning = PartitionsSpec::Kind;

constexpr Instant kHour = 3'600'000;
constexpr Instant kDay = 24 * kHour;

class Scenario {
 public:
  explicit Scenario(unsigned seed) : random_(seed) {
    DataSchema& schema = pipeline.schema;
    schema.dimensions.listed = {{{.name = "page"}},
                                {{.name = "size", .type = ColumnType{Kind::Long}}},
                                {{.name = "tags"}},
                                {{.name = "ratio", .type = ColumnType{Kind::Double}}},
                                {{.name = "any", .automatic = true}}};
    schema.metrics = {fold("sum", Fold::Sum), fold("top", Fold::Max)};
    schema.granularity = {*Granularity::named("day"), *Granularity::named("hour"), pick({true, false})};
    TuningConfig& tuning = pipeline.tuning;
    tuning.partitions = {.kind = pick({Partitioning::Dynamic, Partitioning::Hashed, Partitioning::Range}),
                         .rows_per_segment = pick({60, 5000}),
                         .dimensions = {"page", "size"}};
    if (tuning.partitions.kind == Partitioning::Range) tuning.partitions.dimensions = {"page"};
    tuning.max_rows_in_memory = pick<std::optional<std::int64_t>>({std::nullopt, 1, 37});
    tuning.max_bytes_in_memory = pick<std::optional<std::int64_t>>({std::nullopt, 1, 40'000});
    tuning.max_pending_persists = pick({0, 2});
    tuning.spill_compression = pick({Compression::None, Compression::Lz4, Compression::Zstd});
    using Medium = TuningConfig::WriteOutMedium;
    tuning.write_out_medium = pick({Medium::Direct, Medium::Memory, Medium::TemporaryFiles});
    pipeline.resources.threads = 1 + random_() % 8;
    pipeline.resources.memory_bytes = pick({1 << 10, 1 << 30});
    pipeline.batch_rows = pick({1, 2, 7, 1000});
    variety_ = pick({1, 2, 50});
    for (int rows = pick({1, 20, 400}); rows > 0; --rows) input.push_back(make_row());
  }

  MemoryPipeline pipeline;
  std::vector<Value> input;

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Value word() { return pick({"", "a", "a long name that no slot can hold "}) + std::to_string(random_() % variety_); }

  Value make_row() {
    const auto number = [&] { return static_cast<std::int64_t>(random_() % variety_) - 1; };
    Value row = Value::object({{"t", (random_() % 3) * kDay + (random_() % 2) * kHour + random_() % 1000}});
    const auto sometimes = [&](const char* name, Value value) {
      if (random_() % 3 != 0) row.set(name, std::move(value));
    };
    sometimes("page", word());
    sometimes("v", number());
    if (variety_ == 1) return row;
    sometimes("size", pick({number(), number() * (std::int64_t{1} << 57)}));
    sometimes("tags", pick({word(), Value::array({word(), word()}), Value::array({word(), word(), word()})}));
    sometimes("ratio", static_cast<double>(number()) / 3);
    sometimes("any", pick<Value>({number(), word(), Value::object({{"k", number()}})}));
    return row;
  }

  std::mt19937 random_;
  unsigned variety_ = 1;
};

std::string key_of(const Value& row) {
  return to_json(Value::array({row["__time"], row["page"], row["size"], row["tags"], row["ratio"], row["any"]}));
}

std::string spell(const Value& row) { return key_of(row) + to_json(row["sum"]) + " " + to_json(row["top"]); }

std::vector<std::string> modelled_rows(const std::vector<Value>& input, bool rollup) {
  std::multimap<std::string, Value> stored;
  for (Value row : input) {
    row.set("__time", row["t"].as_long() / kHour * kHour);
    if (Value* tags = row.find("tags"); tags != nullptr && tags->is_array())
      std::ranges::sort(tags->as_array(), {}, &Value::as_string);
    auto entry = rollup ? stored.find(key_of(row)) : stored.end();
    if (entry == stored.end()) entry = stored.emplace(key_of(row), row);
    if (row["v"].is_null()) continue;
    Value& totals = entry->second;
    const std::int64_t v = row["v"].as_long();
    totals.set("sum", totals["sum"].is_null() ? v : totals["sum"].as_long() + v);
    totals.set("top", totals["top"].is_null() ? v : std::max(totals["top"].as_long(), v));
  }
  std::vector<std::string> rows;
  for (const auto& [key, row] : stored) rows.push_back(spell(row));
  std::ranges::sort(rows);
  return rows;
}

std::optional<std::string> page_of(const Value& row) {
  return row["page"].is_null() ? std::nullopt : std::optional(row["page"].as_string());
}

auto leading_sort_key(const Value& row) {
  const auto size = row["size"].is_null() ? std::nullopt : std::optional(row["size"].as_long());
  return std::tuple(row["__time"].as_long(), page_of(row), size);
}

void expect_in_shard(const Value& row, const ShardSpec& shard) {
  if (shard.kind == ShardSpec::Kind::Hashed) {
    const auto as_list = [](const Value& value) {
      return value.is_null() ? Value::array() : Value::array({value.is_string() ? value : to_json(value)});
    };
    const std::string key = to_json(Value::array({as_list(row["page"]), as_list(row["size"])}));
    EXPECT_EQ(std::abs(murmur3_32(key) % shard.buckets), shard.bucket) << key;
  }
  EXPECT_TRUE(!shard.start || shard.start->front() <= page_of(row));
  EXPECT_TRUE(!shard.end || page_of(row) < shard.end->front());
}

}  // namespace

TEST(Ingestion, GivesTheRowsOfANaiveModel) {
  std::int64_t spills = 0;
  for (unsigned seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    Scenario scenario(seed);
    MemoryPipeline& pipeline = scenario.pipeline;
    std::vector<std::string> stored;
    for (const SegmentRecord& segment : pipeline.run(scenario.input)) {
      const std::vector<Value> rows = pipeline.sink.rows_of(segment);
      ASSERT_TRUE(std::ranges::is_sorted(rows, {}, leading_sort_key));
      ASSERT_TRUE(segment.shard.kind != ShardSpec::Kind::Numbered ||
                  segment.rows <= pipeline.tuning.partitions.rows_per_segment);
      for (const Value& row : rows) {
        ASSERT_TRUE(segment.interval.contains(row["__time"].as_long()));
        expect_in_shard(row, segment.shard);
        stored.push_back(spell(row));
      }
    }
    std::ranges::sort(stored);
    ASSERT_EQ(stored, modelled_rows(scenario.input, pipeline.schema.granularity.rollup));
    ASSERT_EQ(pipeline.counts.processed, scenario.input.size());
    ASSERT_EQ(pipeline.counts.stored, stored.size());
    spills += pipeline.counts.spills;
  }
  EXPECT_GT(spills, 1000);
}

}  // namespace ovate
