#include "spec/task_spec.h"

#include <gtest/gtest.h>

#include "base/json.h"
#include "base/strings.h"
#include "error_message.h"

namespace ovate {
namespace {

constexpr std::string_view kIndex = R"({"type": "index_parallel", "spec": {
  "dataSchema": {"dataSource": "sales", "timestampSpec": {"column": "t"}, "dimensionsSpec": {}},
  "ioConfig": {"inputSource": {"type": "local", "files": ["a.json"]}, "inputFormat": {"type": "json"}}}})";

/// As Airflow's HiveToDruidOperator builds it.
constexpr std::string_view kHadoop = R"({"type": "index_hadoop", "hadoopDependencyCoordinates": [], "spec": {
  "dataSchema": {"dataSource": "sales", "metricsSpec": [{"type": "longSum", "name": "total", "fieldName": "amount"}],
    "granularitySpec": {"type": "uniform", "segmentGranularity": "DAY", "intervals": ["2024-01-02/2024-01-04"]},
    "parser": {"type": "string", "parseSpec": {"format": "tsv", "columns": ["ts", "country", "amount"],
      "timestampSpec": {"column": "ts", "format": "auto"},
      "dimensionsSpec": {"dimensions": ["country"], "dimensionExclusions": [], "spatialDimensions": []}}}},
  "ioConfig": {"type": "hadoop", "inputSpec": {"type": "static", "paths": "hdfs://namenode:8020/sales"}},
  "tuningConfig": {"type": "hadoop", "jobProperties": {"mapreduce.map.output.compress": "false"},
    "partitionsSpec": {"type": "hashed", "targetPartitionSize": 1000, "numShards": -1}}}})";

/// The task with the value at a dotted path replaced.
Value with(Value task, std::string_view path, std::string_view json) {
  Value* at = &task;
  for (const std::string_view key : split(path, '.'))
    at = at->find(key) != nullptr ? at->find(key) : &at->set(key, Value());
  *at = parse_json(json);
  return task;
}

IndexTask index_task(const Value& task) { return std::get<IndexTask>(parse_task(task).body); }
FileSource first_source(const Value& task) { return std::get<FileSource>(index_task(task).input.sources.at(0)); }

using Refusals = std::vector<std::array<std::string_view, 3>>;

void expect_refusals(std::string_view task, const Refusals& refusals) {
  for (const auto& [path, json, words] : refusals) {
    const std::string message = error_message([&] { parse_task(with(parse_json(task), path, json)); });
    EXPECT_MENTIONS(message, std::string(words));
  }
}

TEST(TaskSpec, ACompactionTakesNoAggregatorThatIsOnlyForQueries) {
  expect_refusals(R"({"type": "compact", "dataSource": "sales", "interval": "2024/2025"})",
                  {{"metricsSpec", R"([{"type": "doubleMean", "name": "x", "fieldName": "y"}])", "only for queries"}});
}

TEST(TaskSpec, RefusesWithThePathAndTheCause) {
  expect_refusals(
      kIndex,
      {
          {"id", R"("a/b")", "id: \"a/b\" must not hold a slash"},
          {"context.storeEmptyColumns", "false", "context.storeEmptyColumns: ovate does not support"},
          {"spec.dataSchema.dataSource", R"("a\u0085b")", "no control character"},
          {"spec.dataSchema.metricsSpec", R"([{"type": "stringAny", "name": "x", "fieldName": "y"}])",
           "only for queries"},
          {"spec.tuningConfig",
           R"({"type": "index_parallel", "partitionsSpec": {"type": "range", "partitionDimensions": ["__time"]}})",
           "__time cannot be"},
          {"spec.dataSchema.dimensionsSpec.dimensions", R"(["a,b"])", "dataSchema: a column cannot be named \"a,b\""},
          {"spec.dataSchema.projections", "[{}]", "spec.dataSchema.projections: ovate does not support"},
          {"spec.dataSchema.timestampSpec.format", R"("yyyy-MM-ddTHH")", "timestampSpec.format: the letter T"},
          {"spec.dataSchema.dimensionsSpec.spatialDimensions", "[{}]", "spatialDimensions: ovate does not support"},
          {"spec.dataSchema.dimensionsSpec.dimensions", R"(["a", {"type": "long", "name": "__time"}])",
           "must come first"},
          {"spec.dataSchema.dimensionsSpec.dimensions", R"([{"type": "int", "name": "a"}])",
           "dimensions[0].type: expected"},
          {"spec.dataSchema.dimensionsSpec", R"({"dimensions": ["a"], "dimensionExclusions": ["a"]})", "also among"},
          {"spec.dataSchema.granularitySpec.intervals", R"(["2024-01-01"])", "intervals[0]: \"2024-01-01\" is not"},
          {"spec.dataSchema.granularitySpec", R"({"type": "arbitrary", "intervals": ["2020/2022", "2021/2023"]})",
           "overlaps"},
          {"spec.ioConfig.dropExisting", "true", "needs the intervals"},
          {"spec.ioConfig.inputSource", R"({"type": "local", "baseDir": "in"})", "inputSource.filter: expected"},
          {"spec.ioConfig.inputSource", R"({"type": "http", "uris": ["file:///etc/hosts"]})", "starts with http://"},
          {"spec.ioConfig.inputSource", R"({"type": "s3", "uris": ["s3://b/k"], "prefixes": ["s3://b"]})",
           "exactly one of"},
          {"spec.ioConfig.inputSource", R"({"type": "druid", "dataSource": "a"})",
           "exactly one of interval and segments"},
          {"spec.ioConfig.inputFormat", R"({"type": "csv"})", "findColumnsFromHeader"},
          {"spec.ioConfig.inputFormat.type", R"("protobuf")", "found \"protobuf\""},
          {"spec.tuningConfig.partitionsSpec", R"({"type": "range", "partitionDimensions": ["a"]})",
           "targetRowsPerSegment"},
          {"spec.tuningConfig.indexSpec.dimensionCompression", R"("none")", "dimensionCompression: expected"},
          {"spec.tuningConfig.indexSpec.stringDictionaryEncoding", R"({"type": "frontCoded", "bucketSize": 3})",
           "power of two"},
          {"spec.tuningConfig.maxRowsInMemory", R"("many")", "maxRowsInMemory: expected a whole number"},
      });
}

TEST(TaskSpec, WarnsOnlyOfUnknownKeys) {
  const Value task =
      with(parse_json(kIndex), "spec.tuningConfig", R"({"maxNumConcurrentSubTasks": 4, "maxRowInMemory": 1})");
  EXPECT_EQ(parse_task(with(task, "context.anything", "1")).warnings,
            std::vector<std::string>{
                "spec.tuningConfig.maxRowInMemory: unknown key, ignored; the nearest known one is maxRowsInMemory"});
}

TEST(TaskSpec, MakesAnIdThatFitsInAPath) {
  const TaskSpec spec = parse_task(parse_json(kHadoop), {.datasource = "50% #1?"});
  EXPECT_TRUE(spec.id.starts_with("index_hadoop_50___1__")) << spec.id;
  EXPECT_MENTIONS(spec.id, "_2024-01-02T00:00:00.000Z_2024-01-04T00:00:00.000Z_");
}

TEST(TaskSpec, ResolvesPasswordProvidersOnlyWhereAllowed) {
  const Value task = with(parse_json(kIndex), "spec.ioConfig.inputSource", R"({"type": "s3",
      "objects": [{"bucket": "b", "path": "a b/c"}], "properties": {"accessKeyId": {"type": "default", "password": "id"},
      "secretAccessKey": {"type": "environment", "variable": "OVATE_TEST_SECRET"}}})");
  setenv("OVATE_TEST_SECRET", "hush", 1);
  EXPECT_EQ(first_source(task).files, std::vector<std::string>{"s3://b/a%20b/c"});
  EXPECT_EQ(to_json(first_source(task).connection), R"({"properties":{"accessKeyId":"id","secretAccessKey":"hush"}})");
  EXPECT_MENTIONS(error_message([&] { parse_task(task, {.allow_environment = false}); }), "does not lend");
}

TEST(HadoopTask, ReadsAirflowsSpec) {
  const Value task = parse_json(kHadoop);
  EXPECT_EQ(parse_task(task).warnings, std::vector<std::string>());
  for (const Value& spelling : {task, as_native_task(task)}) {
    const IndexTask index = index_task(spelling);
    EXPECT_EQ(index.schema.timestamp.column, "ts");
    EXPECT_EQ(index.input.format.delimiter, "\t");
    EXPECT_EQ(index.tuning.partitions.kind, PartitionsSpec::Kind::Hashed);
    EXPECT_EQ(index.tuning.partitions.rows_per_segment, 1000);
    EXPECT_EQ(first_source(spelling).patterns, std::vector<std::string>{"hdfs://namenode:8020/sales"});
  }
}

TEST(HadoopTask, FindsItsPaths) {
  const auto source = [](std::string_view input, std::string_view properties = "{}") {
    return first_source(with(with(parse_json(kHadoop), "spec.ioConfig.inputSpec", input),
                             "spec.tuningConfig.jobProperties", properties));
  };
  EXPECT_EQ(
      join(source(R"({"type": "static", "paths": "/a/{x,y},/b"})", R"({"fs.defaultFS": "hdfs://n/"})").patterns, " "),
      "hdfs://n/a/{x,y} hdfs://n/b");
  EXPECT_EQ(join(source(R"({"type": "granularity", "dataGranularity": "day", "inputPath": "/in", "filePattern": ".*"})")
                     .patterns,
                 " "),
            "/in/y=2024/m=01/d=02 /in/y=2024/m=01/d=03");
  const FileSource s3 =
      source(R"({"type": "static", "paths": "s3a://b/k*"})", R"({"fs.s3a.access.key": "i", "fs.s3a.secret.key": "s"})");
  EXPECT_EQ(s3.patterns, std::vector<std::string>{"s3://b/k*"});
  EXPECT_EQ(s3.connection["properties"]["secretAccessKey"], Value("s"));
}

TEST(HadoopTask, CombinesTheMetricsOfStoredRows) {
  const IndexTask index =
      index_task(with(parse_json(kHadoop), "spec.ioConfig.inputSpec",
                      R"({"type": "dataSource", "ingestionSpec": {"dataSource": "old", "intervals": ["2024/2025"]}})"));
  EXPECT_EQ(std::get<DruidSource>(index.input.sources.at(0)).datasource, "old");
  EXPECT_EQ(index.schema.timestamp.column, "__time");
  EXPECT_EQ(index.schema.metrics.at(0)->required_fields(), std::vector<std::string>{"total"});
}

TEST(HadoopTask, RefusesWithThePathsAsWritten) {
  expect_refusals(
      kHadoop,
      {
          {"spec.dataSchema.parser.parseSpec.timestampSpec.missingValue", R"("soon")",
           "parseSpec.timestampSpec.missingValue"},
          {"spec.dataSchema.parser.parseSpec.format", R"("javascript")", "parseSpec.format: expected one of"},
          {"spec.dataSchema.parser.encoding", R"("ISO-8859-1")", "parser.encoding"},
          {"spec.ioConfig.inputSpec.inputFormat", R"("a.SequenceFileInputFormat")", "inputSpec.inputFormat: expected"},
          {"spec.tuningConfig.useExplicitVersion", "true", "useExplicitVersion: ovate does not support"},
          {"spec.ioConfig.inputSpec", R"({"type": "multi", "children": [{"type": "dataSource"}]})",
           "children[0]: ovate does not mix"},
      });
}

TEST(CompactAndKill, RefuseWhatContradictsItself) {
  expect_refusals(R"({"type": "compact", "dataSource": "a", "interval": "2024/2025", "segmentGranularity": "day"})",
                  {
                      {"segments", R"(["x"])", "exactly one of"},
                      {"granularitySpec.segmentGranularity", R"("month")", "contradicts"},
                      {"interval", R"("2024/2024")", "nothing to compact"},
                  });
  expect_refusals(R"({"type": "kill", "dataSource": "a", "interval": "2024/2025", "limit": 5})",
                  {
                      {"interval", "null", "interval: expected"},
                      {"limit", "0", "limit: expected a positive"},
                      {"markAsUnused", "true", "cannot be combined"},
                  });
}

TEST(Secrets, AreMaskedWhereverTheyStand) {
  const std::string masked = to_json(without_secrets(parse_json(R"({
      "properties": {"secretAccessKey": {"type": "default", "password": "hush"}, "key": "hush", "sharedAccessStorageToken": "hush"},
      "requestHeaders": {"X-Mine": "hush"}, "httpAuthenticationPassword": "hush",
      "jobProperties": {"fs.s3a.secret.key": "hush", "fs.azure.account.key.mine": "hush",
                        "mapreduce.map.java.opts": "-Xmx1g -Daws.secretKey=hush"},
      "uris": ["https://me:hush@host/kept.json", "https://host/a?signature=hush", "s3n://id:hu/sh+hush@bucket/k"],
      "paths": "hdfs://name:8020/day=?,s3://bucket/a@b"})")));
  EXPECT_EQ(masked.find("hush"), std::string::npos) << masked;
  EXPECT_MENTIONS(masked, "@host/kept.json");
  EXPECT_MENTIONS(masked, "hdfs://name:8020/day=?,s3://bucket/a@b");
}

}  // namespace
}  // namespace ovate
