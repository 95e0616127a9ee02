#include "spec/task_spec.h"

#include <algorithm>

#include "base/strings.h"
#include "spec/aggregator_spec.h"
#include "spec/task/spec_parts.h"
#include "spec/transform_spec.h"

namespace ovate {

namespace {

InputSpec read_input(const JsonReader& io, const SpecOptions& options) {
  io.accept({"type", "inputSource", "inputFormat"});
  if (options.has_own_input) return {};
  if (io["firehose"]) io["firehose"].reject("Druid has removed firehoses; use an inputSource and an inputFormat");
  InputSpec input{.sources = read_input_sources(io["inputSource"], options)};
  const auto is_stored = [](const InputSource& source) { return std::holds_alternative<DruidSource>(source); };
  if (!std::ranges::all_of(input.sources, is_stored)) input.format = read_input_format(io["inputFormat"]);
  return input;
}

/// Without useFieldDiscovery, a field does not become a dimension just because a transform reads it.
void exclude_transform_inputs(DataSchema& schema, const FlattenSpec& flatten) {
  if (flatten.use_field_discovery) return;
  DimensionsSpec& dimensions = schema.dimensions;
  for (std::string& field : schema.transform.required_fields()) {
    const bool is_named = std::ranges::find(flatten.fields, field, &FlattenField::name) != flatten.fields.end() ||
                          std::ranges::find(dimensions.listed, field, &DimensionSpec::name) != dimensions.listed.end();
    if (!is_named) dimensions.exclusions.push_back(std::move(field));
  }
}

IndexTask read_index_task(const JsonReader& spec, const SpecOptions& options, std::vector<std::string>& warnings) {
  if (!spec) spec.expected("an object with a dataSchema and an ioConfig");
  spec.accept({"type"});
  const JsonReader io = spec["ioConfig"];
  IndexTask task{.schema = read_data_schema(spec["dataSchema"], options),
                 .tuning = read_tuning(spec["tuningConfig"], warnings),
                 .input = read_input(io, options),
                 .append = io["appendToExisting"].bool_or(false),
                 .drop_existing = io["dropExisting"].bool_or(false)};
  exclude_transform_inputs(task.schema, task.input.format.flatten);
  if (task.append && task.drop_existing) io.reject("appendToExisting and dropExisting cannot both be true");
  if (task.append && task.tuning.partitions.kind != PartitionsSpec::Kind::Dynamic) {
    io["appendToExisting"].reject("an append needs dynamic partitions, and cannot have forceGuaranteedRollup");
  }
  if (task.drop_existing && task.schema.granularity.intervals.empty()) {
    io["dropExisting"].reject("needs the intervals to drop, in dataSchema.granularitySpec.intervals");
  }
  return task;
}

void read_compact_input(const JsonReader& json, CompactTask& task) {
  const JsonReader io = json["ioConfig"];
  const JsonReader interval = json["interval"];
  const JsonReader segments = json["segments"];
  if (int{static_cast<bool>(io)} + int{static_cast<bool>(interval)} + int{static_cast<bool>(segments)} != 1) {
    json.reject("a compact task needs exactly one of ioConfig, interval and segments");
  }
  io.accept({"type"});
  const JsonReader input = io["inputSpec"];
  if (io && input["type"].one_of<bool>({{"interval", true}, {"segments", false}})) {
    refuse_unsupported(input["sha256OfSortedSegmentIds"], "name the segments instead");
    task.interval = read_interval(input["interval"]);
  } else if (io) {
    task.segment_ids = input["segments"].strings();
  } else if (interval) {
    task.interval = read_interval(interval);
  }
  for (const JsonReader& segment : segments.items())
    task.segment_ids.push_back(segment.value()["identifier"].is_string() ? segment.value()["identifier"].as_string()
                                                                         : segment.as_string());
  if (task.interval ? task.interval->empty() : task.segment_ids.empty())
    json.reject("there is nothing to compact in an empty interval or list");
  task.drop_existing = io["dropExisting"].bool_or(false);
  task.allow_non_aligned_interval = io["allowNonAlignedInterval"].bool_or(false);
}

void read_compact_granularity(const JsonReader& json, CompactTask& task) {
  const auto read = [](const JsonReader& granularity) {
    return granularity ? std::optional(Granularity::from_json(granularity)) : std::nullopt;
  };
  const JsonReader spec = json["granularitySpec"];
  spec.accept({"type"});
  task.segment_granularity = read(spec["segmentGranularity"]);
  if (const auto old_spelling = read(json["segmentGranularity"])) {
    if (spec && task.segment_granularity != old_spelling)
      json["segmentGranularity"].reject("contradicts the granularitySpec");
    task.segment_granularity = old_spelling;
  }
  task.query_granularity = read(spec["queryGranularity"]);
  if (spec["rollup"]) task.rollup = spec["rollup"].as_bool();
}

CompactTask read_compact_task(const JsonReader& json, std::vector<std::string>& warnings) {
  json.accept({"compactionRunner", "dimensions"});
  refuse_unsupported(json["projections"], "it builds no projections");
  CompactTask task{.transform = parse_transform_spec(json["transformSpec"]),
                   .tuning = read_tuning(json["tuningConfig"], warnings)};
  if (!task.transform.transforms.empty()) json["transformSpec"]["transforms"].reject("a compact task can only filter");
  read_compact_input(json, task);
  read_compact_granularity(json, task);
  if (const JsonReader dimensions = json["dimensionsSpec"] ? json["dimensionsSpec"] : json["dimensions"]) {
    task.dimensions = read_dimensions(dimensions);
  }
  if (json["metricsSpec"]) task.metrics = read_metrics(json["metricsSpec"]);
  check_column_names(json, task.dimensions.value_or(DimensionsSpec()),
                     task.metrics.value_or(std::vector<AggregatorPtr>()));
  return task;
}

KillRequest read_kill_task(const JsonReader& json, const std::string& datasource) {
  json.accept({"batchSize"});
  KillRequest kill{.datasource = datasource,
                   .interval = read_interval(json["interval"]),
                   .limit = json["limit"].optional_long(),
                   .mark_as_unused = json["markAsUnused"].bool_or(false)};
  if (kill.limit && *kill.limit <= 0) json["limit"].expected("a positive number");
  if (json["versions"]) kill.versions = json["versions"].strings();
  if (const JsonReader time = json["maxUsedStatusLastUpdatedTime"]) kill.unused_before = read_instant(time);
  if (kill.mark_as_unused && (kill.limit || kill.versions || kill.unused_before)) {
    json["markAsUnused"].reject("cannot be combined with limit, versions or maxUsedStatusLastUpdatedTime");
  }
  return kill;
}

std::vector<Interval> stated_intervals(const TaskSpec& spec) {
  if (const auto* index = std::get_if<IndexTask>(&spec.body)) return condense(index->schema.granularity.intervals);
  if (const auto* kill = std::get_if<KillRequest>(&spec.body)) return {kill->interval};
  const auto& interval = std::get<CompactTask>(spec.body).interval;
  return interval ? std::vector{*interval} : std::vector<Interval>();
}

std::string generated_id(const TaskSpec& spec) {
  // Leaves room within the 255 bytes of an id or a file name.
  std::string name(cut_between_characters(spec.datasource, 100));
  // Clients paste the id into a URL as it is.
  std::ranges::replace_if(
      name, [](char letter) { return std::string_view(" #%?\\").find(letter) != std::string::npos; }, '_');
  std::vector<std::string> parts{spec.type, name, random_hex(8)};
  if (const std::vector<Interval> intervals = stated_intervals(spec); !intervals.empty()) {
    parts.push_back(format_instant(intervals.front().start));
    parts.push_back(format_instant(intervals.back().end));
  }
  parts.push_back(format_instant(now()));
  return join(parts, "_");
}

Value read_context(const JsonReader& json) {
  if (!json) return Value::object();
  if (!json.value().is_object()) json.expected("an object");
  // A reader of its own, because any key may stand here.
  const JsonReader store_empty = JsonReader(json.value(), json.path())["storeEmptyColumns"];
  if (!store_empty.bool_or(true)) store_empty.reject("ovate does not support false; it stores every listed dimension");
  return json.value();
}

TaskSpec read_task(const Value& document, std::string_view written_type, const SpecOptions& options) {
  enum class Type : std::uint8_t { Index, Compact, Kill };
  const JsonReader json(document);
  json.accept({"groupId", "resource", "dataSource"});
  const Type type = json["type"].one_of<Type>({{"index", Type::Index},
                                               {"index_parallel", Type::Index},
                                               {"index_hadoop", Type::Index},
                                               {"compact", Type::Compact},
                                               {"kill", Type::Kill}});
  TaskSpec spec{.type = std::string(written_type), .context = read_context(json["context"])};
  if (options.datasource) check_identifier("the datasource", *options.datasource);
  if (type == Type::Index) {
    spec.body = read_index_task(json["spec"], options, spec.warnings);
    spec.datasource = std::get<IndexTask>(spec.body).schema.datasource;
  } else {
    spec.datasource = options.datasource ? *options.datasource : read_identifier(json["dataSource"]);
    if (type == Type::Compact) spec.body = read_compact_task(json, spec.warnings);
    if (type == Type::Kill) spec.body = read_kill_task(json, spec.datasource);
  }
  spec.id = json["id"] ? read_identifier(json["id"]) : generated_id(spec);
  for (std::string& warning : json.unknown_key_warnings()) spec.warnings.push_back(std::move(warning));
  return spec;
}

}  // namespace

TaskSpec parse_task(const Value& document, const SpecOptions& options) {
  if (!document.is_object()) refuse("a task must be a JSON object, not {}", describe(document.kind()));
  const std::string type = JsonReader(document)["type"].string_or("");
  if (type != "index_hadoop") return read_task(document, type, options);
  const Value native = as_native_task(document);
  try {
    TaskSpec spec = read_task(native, type, options);
    for (std::string& warning : spec.warnings) warning = with_hadoop_paths(std::move(warning));
    return spec;
  } catch (const BadRequest& error) {
    throw BadRequest(with_hadoop_paths(error.what()));
  }
}

}  // namespace ovate
