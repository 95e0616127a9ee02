#include "task/load/load_spec.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "input/binary/binary_input.h"
#include "storage/uri.h"

namespace ovate {
namespace {

/// The name that Druid's console uses too.
constexpr std::string_view kNoTimeColumn = "!!!_no_such_column_!!!";

struct Location {
  std::string type;
  /// The key under which a source of that type lists it.
  std::string key;
  std::string value;
};

Location locate(const std::string& path) {
  const Uri uri = Uri::parse(path);
  if (uri.is_local()) {
    struct stat status{};
    const bool exists = stat(uri.path.c_str(), &status) == 0;
    if (path == "-" || (exists && S_ISFIFO(status.st_mode)))
      refuse("{} is a pipe, which cannot be read twice: save it to a file first", path);
    return {"local", exists && S_ISDIR(status.st_mode) ? "baseDir" : "files", uri.path};
  }
  if (uri.scheme == "http" || uri.scheme == "https") return {"http", "uris", path};
  if (uri.scheme.ends_with("hdfs")) return {"hdfs", "paths", path};
  const char* type = uri.scheme.starts_with("s3")   ? "s3"
                     : uri.scheme == "gs"           ? "google"
                     : uri.scheme == "azure"        ? "azure"
                     : uri.scheme == "azurestorage" ? "azureStorage"
                                                    : nullptr;
  if (type == nullptr) refuse("cannot load {}: the scheme {} is not supported", without_secrets(path), uri.scheme);
  return {type, path.ends_with('/') ? "prefixes" : "uris", path};
}

Value granularity_json(const std::string& name) {
  return name.starts_with('P') ? Value::object({{"type", "period"}, {"period", name}}) : Value(name);
}

}  // namespace

Value source_of_paths(const std::vector<std::string>& paths) {
  Value::Array sources;
  for (const std::string& path : paths) {
    const auto [type, key, value] = locate(path);
    if (key == "baseDir") {
      sources.push_back(Value::object({{"type", type}, {key, value}, {"filter", "*"}}));
    } else if (!sources.empty() && sources.back()["type"] == type && sources.back().find(key) != nullptr) {
      sources.back().find(key)->push_back(value);
    } else {
      sources.push_back(Value::object({{"type", type}, {key, Value::array({value})}}));
    }
  }
  return sources.size() == 1 ? sources[0] : Value::object({{"type", "combining"}, {"delegates", sources}});
}

Value load_spec(const LoadParts& parts, const LoadOptions& options) {
  Value granularity = Value::object({{"segmentGranularity", granularity_json(parts.segment_granularity)},
                                     {"queryGranularity", "none"},
                                     {"rollup", false}});
  if (parts.interval) granularity.set("intervals", Value::array({format_interval(*parts.interval)}));
  Value schema = Value::object(
      {{"dataSource", options.datasource},
       {"timestampSpec", parts.time ? Value::object({{"column", parts.time->column}, {"format", parts.time->format}})
                                    : Value::object({{"column", kNoTimeColumn}, {"missingValue", format_instant(0)}})},
       {"dimensionsSpec", parts.dimensions_spec},
       {"granularitySpec", std::move(granularity)}});
  if (!parts.transforms.empty()) schema.set("transformSpec", Value::object({{"transforms", parts.transforms}}));

  Value io = Value::object({{"type", "index_parallel"}});
  if (!parts.source.is_null()) io.set("inputSource", parts.source);
  if (!parts.format.is_null()) io.set("inputFormat", parts.format);
  io.set("appendToExisting", !options.replace);
  return Value::object({{"type", "index_parallel"},
                        {"spec", Value::object({{"dataSchema", std::move(schema)},
                                                {"ioConfig", std::move(io)},
                                                {"tuningConfig", Value::object({{"type", "index_parallel"}})}})}});
}

Value table_load_spec(const std::vector<DeclaredColumn>& columns, const LoadOptions& options) {
  std::vector<std::string> names;
  std::vector<std::string> times;
  for (const DeclaredColumn& column : columns) {
    names.push_back(column.name);
    if (column.is_time) times.push_back(column.name);
  }
  if (options.no_time_column) {
    times.clear();
  } else if (options.time_column || std::ranges::count(names, kTimeColumn) > 0) {
    times = {resolve_time_column(options.time_column.value_or(std::string(kTimeColumn)), names)};
  }
  if (times.empty() && !options.no_time_column) {
    refuse("no column of the table is a timestamp or a date. Name one of {} as time_column, or set no_time_column",
           join(names, ", "));
  }
  if (times.size() > 1) refuse("several columns hold times: {}. Name one as the time column", join(times, ", "));

  LoadParts parts{.dimensions_spec = Value::object({{"useSchemaDiscovery", true}}),
                  .segment_granularity = options.segment_granularity.value_or("day")};
  if (!times.empty()) parts.time = {times[0], options.time_format.value_or("auto")};
  return load_spec(parts, options);
}

}  // namespace ovate
