#include "timeline/segment_record.h"

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

/// Druid joins names with commas, and also reads an array.
std::vector<std::string> read_names(const JsonReader& json) {
  if (!json.value().is_string()) return json.strings();
  std::vector<std::string> names;
  for (const std::string_view name : split(json.value().as_string(), ',')) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

}  // namespace

std::string SegmentRecord::id() const {
  std::string id =
      text("{}_{}_{}_{}", datasource, format_instant(interval.start), format_instant(interval.end), version);
  if (shard.partition != 0) id += text("_{}", shard.partition);
  return id;
}

bool SegmentRecord::is_tombstone() const { return shard.kind == ShardSpec::Kind::Tombstone; }

SegmentRecord SegmentRecord::from_json(const JsonReader& json) {
  return {.datasource = json["dataSource"].as_string(),
          .interval = parse_interval(json["interval"].as_string()),
          .version = json["version"].string_or(""),
          .shard = ShardSpec::from_json(json["shardSpec"]),
          .load_spec = json["loadSpec"].value(),
          .dimensions = read_names(json["dimensions"]),
          .metrics = read_names(json["metrics"]),
          .bytes = json["size"].long_or(0),
          .rows = json["totalRows"].optional_long(),
          .checksum = json["checksum"].string_or("")};
}

Value SegmentRecord::to_json(bool with_own_fields) const {
  // An array keeps a name with a comma whole.
  const auto names = [&](const std::vector<std::string>& list) {
    return with_own_fields ? Value(list) : Value(join(list, ","));
  };
  Value json = Value::object({{"dataSource", datasource},
                              {"interval", format_interval(interval)},
                              {"version", version},
                              {"loadSpec", load_spec},
                              {"dimensions", names(dimensions)},
                              {"metrics", names(metrics)},
                              {"shardSpec", shard.to_json()},
                              {"binaryVersion", 9},
                              {"size", bytes},
                              {"identifier", id()}});
  if (with_own_fields && rows) json.set("totalRows", *rows);
  if (with_own_fields && !checksum.empty()) json.set("checksum", checksum);
  return json;
}

}  // namespace ovate
