#include "timeline/shard_spec.h"

namespace ovate {
namespace {

using Bound = ShardSpec::Bound;

std::int32_t count_at(const JsonReader& json) {
  const std::int64_t count = json.long_or(0);
  if (count > INT32_MAX) json.expected("a 32-bit number");
  // Old segments have -1 for an unknown number of core partitions.
  return static_cast<std::int32_t>(std::max<std::int64_t>(count, 0));
}

std::optional<Bound> read_bound(const JsonReader& json) {
  if (!json) return std::nullopt;
  if (!json.value().is_array()) return Bound{json.as_string()};
  Bound bound;
  for (const JsonReader& item : json.items()) bound.push_back(item.optional_string());
  return bound;
}

Value tuple_json(const std::optional<Bound>& bound) {
  if (!bound) return {};
  Value values = Value::array();
  for (const auto& value : *bound) values.push_back(value ? Value(*value) : Value());
  return values;
}

Value single_json(const std::optional<Bound>& bound) { return bound && bound->front() ? *bound->front() : Value(); }

}  // namespace

ShardSpec ShardSpec::from_json(const JsonReader& json) {
  ShardSpec shard;
  shard.partition = count_at(json["partitionNum"]);
  shard.core_partitions = count_at(json["partitions"]);
  const std::string type = json["type"].string_or("numbered");
  if (type == "hashed") {
    shard.kind = Kind::Hashed;
    shard.dimensions = json["partitionDimensions"].strings();
    shard.bucket = json["bucketId"] ? count_at(json["bucketId"]) : shard.partition;
    shard.buckets = json["numBuckets"] ? count_at(json["numBuckets"]) : shard.core_partitions;
    shard.names_hash_function = static_cast<bool>(json["partitionFunction"]);
  } else if (type == "single" || type == "range") {
    shard.kind = type == "range" ? Kind::Range : Kind::SingleDimension;
    shard.dimensions = type == "range" ? json["dimensions"].strings() : std::vector{json["dimension"].as_string()};
    shard.start = read_bound(json["start"]);
    shard.end = read_bound(json["end"]);
    shard.core_partitions = count_at(json["numCorePartitions"]);
  } else if (type == "tombstone") {
    shard.kind = Kind::Tombstone;
  } else if (type != "numbered") {
    shard.kind = Kind::Other;
    shard.original = json.value();
    if (json["partitionId"]) shard.partition = count_at(json["partitionId"]);
  }
  return shard;
}

Value ShardSpec::to_json() const {
  switch (kind) {
    case Kind::Numbered:
    case Kind::Tombstone:
      return Value::object({{"type", kind == Kind::Numbered ? "numbered" : "tombstone"},
                            {"partitionNum", partition},
                            {"partitions", core_partitions}});
    case Kind::Hashed:
      return Value::object({{"type", "hashed"},
                            {"partitionNum", partition},
                            {"partitions", core_partitions},
                            {"bucketId", bucket},
                            {"numBuckets", buckets},
                            {"partitionDimensions", dimensions},
                            {"partitionFunction", names_hash_function ? Value("murmur3_32_abs") : Value()}});
    case Kind::SingleDimension:
      return Value::object({{"type", "single"},
                            {"start", single_json(start)},
                            {"end", single_json(end)},
                            {"dimension", dimensions.front()},
                            {"partitionNum", partition},
                            {"numCorePartitions", core_partitions}});
    case Kind::Range:
      return Value::object({{"type", "range"},
                            {"dimensions", dimensions},
                            {"start", tuple_json(start)},
                            {"end", tuple_json(end)},
                            {"partitionNum", partition},
                            {"numCorePartitions", core_partitions}});
    case Kind::Other:
      break;
  }
  return original;
}

}  // namespace ovate
