#include <array>
#include <set>

#include "base/strings.h"
#include "spec/aggregator_spec.h"
#include "spec/task/spec_parts.h"
#include "time/calendar.h"
#include "time/time_pattern.h"

// The native task starts as a copy, so that a key that nobody knows still gets its warning.

namespace ovate {

namespace {

Value copy_without(const JsonReader& json, std::initializer_list<std::string_view> keys) {
  json.accept(keys);
  Value copy = json ? json.value() : Value::object();
  for (const std::string_view key : keys) copy.erase(key);
  return copy;
}

void set_if_present(Value& object, std::string_view key, const JsonReader& json) {
  if (json) object.set(key, json.value());
}

Value native_format(const JsonReader& parser) {
  const JsonReader spec = parser["parseSpec"];
  if (const JsonReader encoding = parser["encoding"]) encoding.one_of<bool>({{"UTF-8", true}, {"UTF8", true}});
  std::string_view type;
  if (parser["type"]) {
    type = parser["type"].one_of<std::string_view>({{"string", ""},
                                                    {"hadoopyString", ""},
                                                    {"parquet", "parquet"},
                                                    {"parquet-avro", "parquet"},
                                                    {"orc", "orc"},
                                                    {"avro_hadoop", "avro_ocf"}});
  }
  if (type.empty()) {
    type = !spec["format"] ? "tsv"
                           : spec["format"].one_of<std::string_view>(
                                 {{"json", "json"}, {"csv", "csv"}, {"tsv", "tsv"}, {"regex", "regex"}});
  }
  Value format = Value::object({{"type", type}});
  const Value options = copy_without(spec, {"format", "timestampSpec", "dimensionsSpec", "hasHeaderRow"});
  for (const auto& [key, value] : options.as_object()) format.set(key, value);
  if (spec["hasHeaderRow"].bool_or(false)) {
    const bool has_columns = !spec["columns"].items().empty();
    format.set("findColumnsFromHeader", !has_columns);
    if (has_columns) format.set("skipHeaderRows", read_count(spec["skipHeaderRows"], 0) + 1);
  }
  if (spec["format"].string_or("") == "timeAndDims") format.erase("flattenSpec");
  set_if_present(format, "binaryAsString", parser["binaryAsString"]);
  set_if_present(format, "extractUnionsByType", parser["extractUnionsByType"]);
  return format;
}

/// The folders y=2024/m=01/d=02/H=03, as deep as the granularity is fine.
std::string default_path_format(const Granularity& granularity) {
  const Interval bucket = granularity.bucket(0);
  std::string format = "'y'=yyyy";
  for (const auto& [below, part] :
       std::to_array<std::pair<std::int64_t, std::string_view>>({{365 * kMillisPerDay, "/'m'=MM"},
                                                                 {28 * kMillisPerDay, "/'d'=dd"},
                                                                 {kMillisPerDay, "/'H'=HH"},
                                                                 {kMillisPerHour, "/'M'=mm"},
                                                                 {kMillisPerMinute, "/'S'=ss"}})) {
    if (bucket.end - bucket.start < below) format += part;
  }
  return format;
}

void add_dated_paths(const JsonReader& input, const JsonReader& intervals, Value& paths) {
  constexpr int kMaxFolders = 100'000;
  if (input["filePattern"].string_or(".*") != ".*") {
    input["filePattern"].reject(
        R"(ovate supports only ".*" here; put a glob in pathFormat, such as yyyy/MM/dd/'*.gz')");
  }
  if (intervals.items().empty()) intervals.expected("the intervals whose folders a granularity inputSpec reads");
  const Granularity granularity = Granularity::from_json(input["dataGranularity"]);
  const std::string format = input["pathFormat"].string_or(default_path_format(granularity));
  const TimePattern pattern = at_path(input["pathFormat"], [&] { return TimePattern(format); });
  std::string root = input["inputPath"].as_string();
  if (!root.ends_with('/')) root += '/';
  std::set<std::string> folders;
  int count = 0;
  for (const Interval interval : read_intervals(intervals)) {
    for (Instant time = interval.start; time < std::min(interval.end, kMaxInstant);
         time = granularity.bucket(time).end) {
      if (++count > kMaxFolders) intervals.reject(text("these span more than {} folders of the input", kMaxFolders));
      folders.insert(root + pattern.format(time, granularity.zone()));
    }
  }
  for (const std::string& folder : folders) paths.push_back(folder);
}

/// The parser says how the files are read, so the class matters only if it reads another kind of file.
void check_input_format_class(const JsonReader& json) {
  const std::string name = json.string_or("TextInputFormat");
  for (const char* kind : {"Text", "CombineText", "DruidParquet", "DruidParquetAvro", "Orc", "AvroValue"}) {
    if (("." + name).ends_with(text(".{}InputFormat", kind))) return;
  }
  json.expected("an input format of text, Parquet, ORC or Avro files");
}

void add_paths(const JsonReader& input, const JsonReader& intervals, Value& paths) {
  check_input_format_class(input["inputFormat"]);
  const std::string type = input["type"].as_string();
  if (type == "static") {
    paths.push_back(input["paths"].as_string());
  } else if (type == "granularity") {
    add_dated_paths(input, intervals, paths);
  } else if (type == "multi") {
    for (const JsonReader& child : input["children"].items()) add_paths(child, intervals, paths);
  } else if (type == "dataSource") {
    input.reject("ovate does not mix stored rows with files in an index_hadoop task; append the files, then compact");
  } else {
    input["type"].expected("one of static, granularity, dataSource, multi");
  }
}

void set_s3_connection(const JsonReader& properties, Value& source) {
  const auto copy = [&](std::string_view section, std::string_view key, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (!properties[name]) continue;
      if (source.find(section) == nullptr) source.set(section, Value::object());
      source.find(section)->set(key, properties[name].value());
    }
  };
  copy("properties", "accessKeyId", {"fs.s3.awsAccessKeyId", "fs.s3n.awsAccessKeyId", "fs.s3a.access.key"});
  copy("properties", "secretAccessKey", {"fs.s3.awsSecretAccessKey", "fs.s3n.awsSecretAccessKey", "fs.s3a.secret.key"});
  copy("properties", "sessionToken", {"fs.s3a.session.token"});
  copy("properties", "assumeRoleArn", {"fs.s3a.assumed.role.arn"});
  copy("endpointConfig", "url", {"fs.s3a.endpoint"});
  copy("endpointConfig", "signingRegion", {"fs.s3a.endpoint.region"});
  copy("clientConfig", "enablePathStyleAccess", {"fs.s3a.path.style.access"});
}

Value file_source(const JsonReader& spec) {
  Value paths = Value::array();
  add_paths(spec["ioConfig"]["inputSpec"], spec["dataSchema"]["granularitySpec"]["intervals"], paths);
  const JsonReader properties = spec["tuningConfig"]["jobProperties"];
  std::string root = properties["fs.defaultFS"].string_or(properties["fs.default.name"].string_or(""));
  if (root.ends_with('/')) root.pop_back();
  for (Value& list : paths.as_array()) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(list.as_string(), ',')) {
      parts.push_back((part.starts_with('/') ? root : "") + std::string(part));
    }
    list = join(parts, ",");
  }
  Value source =
      Value::object({{"type", "hdfs"}, {"paths", paths.as_array().size() == 1 ? paths.as_array()[0] : paths}});
  set_s3_connection(properties, source);
  return source;
}

/// Stored rows have their time in __time, and their metrics are combined rather than computed again.
Value stored_source(const JsonReader& spec, Value& schema) {
  const JsonReader input = spec["ioConfig"]["inputSpec"];
  const JsonReader stored = input["ingestionSpec"];
  refuse_unsupported(stored["dimensions"], "list them in the dimensionsSpec");
  refuse_unsupported(stored["metrics"], "list them in the metricsSpec");
  refuse_unsupported(stored["segments"], "give intervals");
  refuse_unsupported(stored["ignoreWhenNoSegments"], "a task with no input fails");
  schema.set("timestampSpec", Value::object({{"column", "__time"}, {"format", "millis"}}));
  if (!input["useNewAggs"].bool_or(false)) {
    Value& metrics = schema.set("metricsSpec", Value::array());
    for (const AggregatorPtr& metric : parse_aggregators(spec["dataSchema"]["metricsSpec"])) {
      metrics.push_back(metric->combining_json());
    }
  }
  Value delegates = Value::array();
  for (const Interval interval : condense(stored["interval"] ? std::vector{read_interval(stored["interval"])}
                                                             : read_intervals(stored["intervals"]))) {
    Value source = Value::object({{"type", "druid"},
                                  {"dataSource", read_identifier(stored["dataSource"])},
                                  {"interval", format_interval(interval)}});
    set_if_present(source, "filter", stored["filter"]);
    delegates.push_back(std::move(source));
  }
  if (delegates.as_array().empty()) stored["intervals"].expected("at least one interval");
  if (delegates.as_array().size() == 1) return delegates.as_array()[0];
  return Value::object({{"type", "combining"}, {"delegates", delegates}});
}

Value native_partitions(const JsonReader& json) {
  Value partitions = copy_without(json, {});
  const std::string type = json["type"].string_or("hashed");
  partitions.set("type", type == "dimension" ? "single_dim" : (type == "random" ? "hashed" : type));
  for (const std::string_view key : {"numShards", "targetPartitionSize", "maxPartitionSize"}) {
    if (json[key].long_or(-1) == -1) partitions.erase(key);
  }
  if (partitions["type"] == Value("hashed")) {
    partitions.erase("maxPartitionSize");
    partitions.erase("assumeGrouped");
  }
  return partitions;
}

Value native_tuning(const JsonReader& json) {
  refuse_unsupported(json["useExplicitVersion"], "a version is the time of its commit");
  refuse_unsupported(json["shardSpecs"], "use a partitionsSpec");
  Value tuning =
      copy_without(json, {"workingPath", "version", "useExplicitVersion", "shardSpecs", "leaveIntermediate",
                          "cleanupOnFailure", "overwriteFiles", "ignoreInvalidRows", "jobProperties", "combineText",
                          "useCombiner", "useMaxMemoryEstimates", "numBackgroundPersistThreads", "allowedHadoopPrefix",
                          "useYarnRMJobStatusFallback", "buildV9Directly", "forceExtendableShardSpecs",
                          "determinePartitionsSamplingFactor"});
  tuning.set("type", "index_parallel");
  tuning.set("forceGuaranteedRollup", true);
  tuning.set("partitionsSpec", native_partitions(json["partitionsSpec"]));
  if (!json["maxParseExceptions"]) {
    tuning.set("maxParseExceptions",
               json["ignoreInvalidRows"].bool_or(false) ? std::numeric_limits<std::int32_t>::max() : 0);
  }
  return tuning;
}

}  // namespace

Value as_native_task(const Value& document) {
  if (document["type"] != Value("index_hadoop")) return document;
  const JsonReader task(document);
  const JsonReader spec = task["spec"];
  const JsonReader parser = spec["dataSchema"]["parser"];
  if (!parser["parseSpec"]) parser["parseSpec"].expected("an object");
  Value schema = copy_without(spec["dataSchema"], {"parser"});
  set_if_present(schema, "timestampSpec", parser["parseSpec"]["timestampSpec"]);
  set_if_present(schema, "dimensionsSpec", parser["parseSpec"]["dimensionsSpec"]);

  Value io = copy_without(spec["ioConfig"], {"inputSpec", "metadataUpdateSpec", "segmentOutputPath"});
  io.set("type", "index_parallel");
  if (spec["ioConfig"]["inputSpec"]["type"].as_string() == "dataSource") {
    io.set("inputSource", stored_source(spec, schema));
  } else {
    io.set("inputSource", file_source(spec));
    io.set("inputFormat", native_format(parser));
  }

  Value native = copy_without(task, {"hadoopCoordinates", "hadoopDependencyCoordinates", "classpathPrefix"});
  native.set("type", "index_parallel");
  Value& body = native.set("spec", copy_without(spec, {"uniqueId", "context"}));
  body.set("dataSchema", std::move(schema));
  body.set("ioConfig", std::move(io));
  body.set("tuningConfig", native_tuning(spec["tuningConfig"]));
  return native;
}

std::string with_hadoop_paths(std::string message) {
  constexpr auto kMoved = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"spec.dataSchema.timestampSpec", "spec.dataSchema.parser.parseSpec.timestampSpec"},
      {"spec.dataSchema.dimensionsSpec", "spec.dataSchema.parser.parseSpec.dimensionsSpec"},
      {"spec.ioConfig.inputFormat", "spec.dataSchema.parser.parseSpec"},
      {"spec.ioConfig.inputSource", "spec.ioConfig.inputSpec"},
  });
  for (const auto& [native, written] : kMoved) {
    if (message.starts_with(native)) return message.replace(0, native.size(), written);
  }
  return message;
}

}  // namespace ovate
