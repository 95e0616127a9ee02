#include <bit>

#include "spec/task/spec_parts.h"

namespace ovate {

namespace {

using Kind = PartitionsSpec::Kind;

/// The one of these keys that is set, if any is.
std::optional<JsonReader> only_one_of(const JsonReader& json, std::initializer_list<std::string_view> keys) {
  std::optional<JsonReader> found;
  std::string_view found_key;
  for (const std::string_view key : keys) {
    if (!read_positive(json[key])) continue;
    if (found) json.reject(text("{} and {} cannot both be set", found_key, key));
    found = json[key];
    found_key = key;
  }
  return found;
}

PartitionsSpec read_dynamic(const JsonReader& json, std::optional<std::int64_t> rows) {
  PartitionsSpec spec;
  spec.rows_per_segment = rows.value_or(spec.rows_per_segment);
  spec.max_total_rows = read_positive(json["maxTotalRows"]).value_or(spec.max_total_rows);
  return spec;
}

PartitionsSpec read_hashed(const JsonReader& json) {
  constexpr std::int64_t kMaxShards = 32'768;
  PartitionsSpec spec{.kind = Kind::Hashed, .dimensions = json["partitionDimensions"].strings()};
  const auto size =
      only_one_of(json, {"numShards", "targetRowsPerSegment", "targetPartitionSize", "maxRowsPerSegment"});
  if (const auto shards = read_positive(json["numShards"])) {
    if (*shards > kMaxShards) json["numShards"].expected("at most 32768, the partitions that Druid allows a chunk");
    spec.num_shards = static_cast<std::int32_t>(*shards);
  } else if (size) {
    spec.rows_per_segment = size->as_long();
  }
  if (json["partitionFunction"]) json["partitionFunction"].one_of<bool>({{"murmur3_32_abs", true}});
  return spec;
}

PartitionsSpec read_range(const JsonReader& json, Kind kind) {
  PartitionsSpec spec{.kind = kind};
  json.accept({"assumeGrouped"});
  spec.dimensions =
      kind == Kind::Range ? json["partitionDimensions"].strings() : std::vector{json["partitionDimension"].as_string()};
  if (spec.dimensions.empty()) json["partitionDimensions"].expected("at least one dimension");
  if (std::ranges::count(spec.dimensions, kTimeColumn) > 0) {
    json.reject("__time cannot be a range partition dimension; choose a finer segmentGranularity instead");
  }
  const auto size =
      only_one_of(json, {"targetRowsPerSegment", "maxRowsPerSegment", "targetPartitionSize", "maxPartitionSize"});
  if (!size) json.reject("either targetRowsPerSegment or maxRowsPerSegment must be set");
  spec.rows_per_segment = size->as_long();
  return spec;
}

/// The keys that stood in the tuningConfig itself before there was a partitionsSpec.
PartitionsSpec read_old_partitions(const JsonReader& tuning, bool guaranteed) {
  if (guaranteed) return read_hashed(tuning);
  const auto rows = read_positive(tuning["maxRowsPerSegment"]);
  return read_dynamic(tuning, rows ? rows : read_positive(tuning["targetPartitionSize"]));
}

PartitionsSpec read_partitions(const JsonReader& tuning, std::vector<std::string>& warnings) {
  tuning.accept({"maxRowsPerSegment", "targetPartitionSize", "maxTotalRows", "numShards", "partitionDimensions"});
  const bool guaranteed = tuning["forceGuaranteedRollup"].bool_or(false);
  const JsonReader json = tuning["partitionsSpec"];
  if (!json) {
    if (!guaranteed && read_positive(tuning["numShards"])) {
      warnings.push_back(tuning["numShards"].path() + ": ignored without forceGuaranteedRollup, as in Druid");
    }
    return read_old_partitions(tuning, guaranteed);
  }
  const Kind kind = !json["type"] ? Kind::Hashed
                                  : json["type"].one_of<Kind>({{"dynamic", Kind::Dynamic},
                                                               {"hashed", Kind::Hashed},
                                                               {"single_dim", Kind::SingleDimension},
                                                               {"dimension", Kind::SingleDimension},
                                                               {"range", Kind::Range}});
  if (kind == Kind::Hashed) return read_hashed(json);
  if (kind != Kind::Dynamic) return read_range(json, kind);
  if (guaranteed) json.reject("forceGuaranteedRollup needs hashed, single_dim or range partitions, not dynamic ones");
  return read_dynamic(json, read_positive(json["maxRowsPerSegment"]));
}

Compression read_compression(const JsonReader& json, Compression fallback) {
  if (!json) return fallback;
  return json.one_of<Compression>({{"lz4", Compression::Lz4},
                                   {"lzf", Compression::Lzf},
                                   {"zstd", Compression::Zstd},
                                   {"uncompressed", Compression::Uncompressed},
                                   {"none", Compression::None}});
}

void read_dictionary_encoding(const JsonReader& json, IndexSpec& spec) {
  if (!json || !json["type"].one_of<bool>({{"utf8", false}, {"frontCoded", true}})) return;
  const std::int64_t bucket = json["bucketSize"].long_or(4);
  if (bucket < 1 || bucket > 128 || !std::has_single_bit(static_cast<std::uint64_t>(bucket))) {
    json["bucketSize"].expected("a power of two up to 128");
  }
  const std::int64_t version = json["formatVersion"].long_or(0);
  if (version != 0 && version != 1) json["formatVersion"].expected("0 or 1");
  spec.front_coding_bucket = static_cast<std::uint8_t>(bucket);
  spec.front_coding_version = static_cast<std::uint8_t>(version);
}

IndexSpec read_index_spec(const JsonReader& json) {
  IndexSpec spec;
  json["bitmap"].accept({"compressRunOnSerialization"});
  if (const JsonReader type = json["bitmap"]["type"]) {
    spec.bitmap = type.one_of<BitmapKind>({{"roaring", BitmapKind::Roaring}, {"concise", BitmapKind::Concise}});
  }
  spec.dimension_compression = read_compression(json["dimensionCompression"], spec.dimension_compression);
  if (spec.dimension_compression == Compression::None) {
    json["dimensionCompression"].expected("one of lz4, lzf, zstd, uncompressed");
  }
  spec.metric_compression = read_compression(json["metricCompression"], spec.metric_compression);
  spec.json_compression = read_compression(json["jsonCompression"], spec.json_compression);
  spec.complex_metric_compression = read_compression(json["complexMetricCompression"], spec.complex_metric_compression);
  if (const JsonReader encoding = json["longEncoding"]) {
    spec.long_encoding = encoding.one_of<LongEncoding>({{"longs", LongEncoding::Longs}, {"auto", LongEncoding::Auto}});
  }
  read_dictionary_encoding(json["stringDictionaryEncoding"], spec);
  refuse_unsupported(json["segmentLoader"], "it writes only Druid's standard segments");
  refuse_unsupported(json["autoColumnFormatSpec"], "the rest of the indexSpec applies to every column");
  return spec;
}

void read_resource_limits(const JsonReader& json, TuningConfig& tuning) {
  using Medium = TuningConfig::WriteOutMedium;
  const auto limit = [](const JsonReader& number) {
    return number.long_or(0) > 0 ? number.optional_long() : std::nullopt;
  };
  const auto old_limit = limit(json["rowFlushBoundary"]);
  tuning.max_rows_in_memory = json["maxRowsInMemory"] ? limit(json["maxRowsInMemory"]) : old_limit;
  tuning.max_bytes_in_memory = limit(json["maxBytesInMemory"]);
  tuning.max_pending_persists = read_count(json["maxPendingPersists"], 0);
  tuning.push_timeout_millis = read_count(json["pushTimeout"], read_count(json["publishTimeout"], 0));
  if (const JsonReader spills = json["indexSpecForIntermediatePersists"]) {
    const IndexSpec spec = read_index_spec(spills);
    tuning.spill_compression =
        spec.dimension_compression != Compression::Uncompressed ? spec.dimension_compression : spec.metric_compression;
  }
  if (const JsonReader medium = json["segmentWriteOutMediumFactory"]) {
    tuning.write_out_medium = medium["type"].one_of<Medium>(
        {{"tmpFile", Medium::TemporaryFiles}, {"offHeapMemory", Medium::Memory}, {"onHeapMemory", Medium::Memory}});
  }
}

void read_tolerance(const JsonReader& json, TuningConfig& tuning) {
  tuning.log_parse_exceptions = json["logParseExceptions"].bool_or(false);
  tuning.max_saved_parse_exceptions = read_count(json["maxSavedParseExceptions"], 0);
  if (json["maxParseExceptions"]) tuning.max_parse_exceptions = read_count(json["maxParseExceptions"], 0);
  const JsonReader report = json["reportParseExceptions"];
  if (report.bool_or(false)) {
    tuning.max_parse_exceptions = 0;
    tuning.max_saved_parse_exceptions = std::min<std::int64_t>(tuning.max_saved_parse_exceptions, 1);
  } else if (report && !tuning.max_parse_exceptions) {
    tuning.max_parse_exceptions = kUnlimited;
  }
}

}  // namespace

TuningConfig read_tuning(const JsonReader& json, std::vector<std::string>& warnings) {
  // These steer only Druid's own workers.
  json.accept({"type", "splitHintSpec", "maxNumSubTasks", "maxNumConcurrentSubTasks", "maxRetry",
               "taskStatusCheckPeriodMs", "chatHandlerTimeout", "chatHandlerNumRetries", "maxNumSegmentsToMerge",
               "totalNumMergeTasks", "maxColumnsToMerge", "awaitSegmentAvailabilityTimeoutMillis",
               "maxAllowedLockCount", "numPersistThreads", "skipBytesInMemoryOverheadCheck", "basePersistDirectory",
               "buildV9Directly", "forceExtendableShardSpecs"});
  json["appendableIndexSpec"].accept({"type"});
  refuse_unsupported(json["appendableIndexSpec"]["preserveExistingMetrics"], "use a compact task with no metricsSpec");
  TuningConfig tuning{.partitions = read_partitions(json, warnings), .index_spec = read_index_spec(json["indexSpec"])};
  read_resource_limits(json, tuning);
  read_tolerance(json, tuning);
  return tuning;
}

}  // namespace ovate
