#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/value.h"
#include "time/interval.h"

namespace ovate {

class Filter;

/// Files on this machine, in an object store, in HDFS or behind HTTP.
struct FileSource {
  enum class Store : std::uint8_t { Local, S3, Azure, AzureStorage, Google, Http, Hdfs };

  Store store = Store::Local;
  /// Single files: `files` of a local source, `uris`, and `objects` spelled as URIs.
  std::vector<std::string> files;
  /// Searched recursively: `baseDir` and `prefixes`.
  std::vector<std::string> prefixes;
  /// Hadoop's globs, each of which may match files or folders: `paths` of an hdfs source or of an inputSpec.
  std::vector<std::string> patterns;
  /// A local source's wildcard `filter`, or a store's legacy one: for the names of the files under `prefixes`.
  std::optional<std::string> name_filter;
  std::optional<std::string> object_glob;
  /// Any of __file_uri, __file_bucket and __file_path.
  std::vector<std::string> system_fields;
  /// How to reach the store, under Druid's own keys and with password providers resolved to strings: properties,
  /// endpointConfig, clientConfig, proxyConfig, httpAuthenticationUsername, httpAuthenticationPassword, requestHeaders.
  /// Holds secrets.
  Value connection;
};

struct InlineSource {
  std::string data;
};

/// Stored segments, for re-indexing.
struct DruidSource {
  std::string datasource;
  /// Either this or `segments`.
  std::optional<Interval> interval;
  struct Window {
    std::string segment_id;
    std::vector<Interval> intervals;
  };
  std::vector<Window> segments;
  std::shared_ptr<const Filter> filter;
};

/// A combining source is the list of its delegates.
using InputSource = std::variant<FileSource, InlineSource, DruidSource>;

struct FlattenField {
  enum class Kind : std::uint8_t { Root, Path, Jq, Tree };

  Kind kind = Kind::Root;
  std::string name;
  /// For Root, where it is the name unless the spec gives one, Path and Jq.
  std::string expression;
  /// For Tree.
  std::vector<std::string> nodes;
};

/// Throws BadRequest if the field's path or jq program is malformed.
void check_flatten_field(const FlattenField& field);

struct FlattenSpec {
  bool use_field_discovery = true;
  std::vector<FlattenField> fields;
};

struct InputFormat {
  enum class Kind : std::uint8_t { Json, Csv, Tsv, Regex, Parquet, Orc, Avro, Arrow };

  Kind kind = Kind::Json;

  /// JSON and the binary formats.
  FlattenSpec flatten;
  /// JSON: the names that featureSpec turns on. Each must pass is_supported_json_feature.
  std::vector<std::string> json_features;
  std::optional<bool> keep_null_columns;

  /// CSV, TSV and regex. Empty with find_columns_from_header, or for a regex, whose groups are then column_1 and on.
  std::vector<std::string> columns;
  std::string list_delimiter = "\x01";
  /// CSV and TSV. `delimiter` is a comma for CSV unless the spec of `ovate load` says otherwise.
  std::string delimiter = ",";
  bool find_columns_from_header = false;
  std::int64_t skip_header_rows = 0;
  bool try_parse_numbers = false;
  std::string pattern;

  /// Parquet, ORC and Avro.
  bool binary_as_string = false;
  /// Avro.
  bool extract_unions_by_type = false;
  Value avro_reader_schema;

  bool is_text() const { return kind <= Kind::Regex; }
};

/// For a name of Jackson's JsonParser.Feature, such as ALLOW_SINGLE_QUOTES.
bool is_supported_json_feature(std::string_view name);

struct InputSpec {
  std::vector<InputSource> sources;
  /// Not used by a DruidSource.
  InputFormat format;
};

}  // namespace ovate
