#include <cstdlib>

#include "base/strings.h"
#include "spec/filter_spec.h"
#include "spec/task/spec_parts.h"
#include "storage/uri.h"

namespace ovate {

namespace {

using Store = FileSource::Store;

std::string read_environment(const JsonReader& name, const SpecOptions& options) {
  if (!options.allow_environment)
    name.reject("this server does not lend its environment to a spec without --lend-credentials");
  const char* value = std::getenv(name.as_string().c_str());
  if (value == nullptr) name.reject(text("the environment has no variable {}", quoted_excerpt(name.as_string())));
  return value;
}

/// A text, or one of Druid's password providers.
std::string read_secret(const JsonReader& json, const SpecOptions& options) {
  if (!json.value().is_object()) return json.as_string();
  const bool from_environment = json["type"] && json["type"].one_of<bool>({{"default", false}, {"environment", true}});
  return from_environment ? read_environment(json["variable"], options) : json["password"].as_string();
}

class FileSourceReader {
 public:
  FileSourceReader(JsonReader json, const SpecOptions& options) : json_(std::move(json)), options_(options) {
    for (const JsonReader& field : json_["systemFields"].items()) {
      source_.system_fields.emplace_back(field.one_of<std::string_view>(
          {{"__file_uri", "__file_uri"}, {"__file_bucket", "__file_bucket"}, {"__file_path", "__file_path"}}));
    }
  }

  FileSource local() {
    source_.files = json_["files"].strings();
    source_.name_filter = json_["filter"].optional_string();
    if (json_["baseDir"]) {
      if (!source_.name_filter) json_["filter"].expected(R"(a wildcard such as "*.json" for the files under baseDir)");
      source_.prefixes = {json_["baseDir"].as_string()};
    } else if (source_.files.empty()) {
      json_.reject("either baseDir or files must be set");
    }
    return source_;
  }

  FileSource http() {
    source_.store = Store::Http;
    source_.files = uris(json_["uris"], {"http", "https"});
    if (source_.files.empty()) json_["uris"].expected("at least one URI");
    copy_secrets(json_, {"httpAuthenticationUsername", "httpAuthenticationPassword"}, source_.connection);
    if (const JsonReader headers = json_["requestHeaders"]) {
      if (!headers.value().is_object()) headers.reject("expected an object");
      Value& copied = source_.connection.set("requestHeaders", Value::object());
      for (const auto& [name, value] : headers.value().as_object()) copied.set(name, headers[name].as_string());
    }
    return source_;
  }

  FileSource s3() {
    read_s3_connection();
    return objects(Store::S3, "s3");
  }

  FileSource azure_storage() {
    copy_section("properties", {"sharedAccessStorageToken", "key", "appRegistrationClientId",
                                "appRegistrationClientSecret", "tenantId"});
    return objects(Store::AzureStorage, "azureStorage");
  }

  FileSource objects(Store store, std::string_view scheme) {
    source_.store = store;
    source_.files = uris(json_["uris"], {scheme});
    source_.prefixes = uris(json_["prefixes"], {scheme});
    const std::vector<JsonReader> listed = json_["objects"].items();
    if (int{!source_.files.empty()} + int{!source_.prefixes.empty()} + int{!listed.empty()} != 1) {
      json_.reject("exactly one of uris, prefixes and objects must be set");
    }
    for (const JsonReader& object : listed) {
      const std::string path = object["path"].as_string();
      source_.files.push_back(text("{}://{}/{}", scheme, object["bucket"].as_string(),
                                   percent_encode(path.substr(path.starts_with('/') ? 1 : 0), "/")));
    }
    source_.object_glob = json_["objectGlob"].optional_string();
    source_.name_filter = json_["filter"].optional_string();
    return source_;
  }

  /// As in Hadoop, each path's scheme chooses its file system.
  void hadoop_paths(std::vector<InputSource>& sources) {
    const JsonReader paths = json_["paths"];
    const std::vector<std::string> lists = paths.value().is_array() ? paths.strings() : std::vector{paths.as_string()};
    read_s3_connection();
    std::vector<FileSource> found;
    for (const std::string& list : lists) {
      for (std::string& path : split_outside_braces(list)) {
        source_.store = store_of(paths, path);
        if (found.empty() || found.back().store != source_.store) found.push_back(source_);
        found.back().patterns.push_back(std::move(path));
      }
    }
    if (found.empty()) paths.expected("at least one path");
    sources.insert(sources.end(), found.begin(), found.end());
  }

 private:
  static std::vector<std::string> split_outside_braces(std::string_view list) {
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char letter : list) {
      depth += int{letter == '{'} - int{letter == '}'};
      if (letter == ',' && depth == 0) {
        parts.emplace_back();
      } else if (letter != ' ' || !parts.back().empty()) {
        parts.back() += letter;
      }
    }
    std::erase(parts, "");
    return parts;
  }

  /// Respells the scheme of Hadoop's S3 clients.
  static Store store_of(const JsonReader& json, std::string& path) {
    const Uri uri = Uri::parse(path);
    if (uri.is_local()) return Store::Local;
    if (uri.scheme == "gs") return Store::Google;
    if (uri.scheme == "hdfs" || uri.scheme == "webhdfs" || uri.scheme == "swebhdfs") return Store::Hdfs;
    if (uri.scheme != "s3" && uri.scheme != "s3a" && uri.scheme != "s3n") {
      json.reject(text("ovate does not read Hadoop paths of the scheme {}", quoted_excerpt(uri.scheme)));
    }
    if (uri.authority.find_first_of(":@") != std::string::npos) json.reject("an S3 path must not hold credentials");
    path = "s3://" + uri.authority + uri.path;
    return Store::S3;
  }

  /// The message leaves the URI out, since it may hold a secret.
  static std::vector<std::string> uris(const JsonReader& json, std::initializer_list<std::string_view> schemes) {
    if (json.value().is_string()) json.reject("expected an array, found a string");
    for (const JsonReader& item : json.items()) {
      const std::string scheme = Uri::parse(item.as_string()).scheme;
      if (std::ranges::none_of(schemes, [&](std::string_view known) { return equal_ignoring_case(known, scheme); })) {
        item.reject(text("expected a URI that starts with {}://", *schemes.begin()));
      }
    }
    return json.strings();
  }

  void read_s3_connection() {
    copy_section("properties",
                 {"accessKeyId", "secretAccessKey", "sessionToken", "assumeRoleArn", "assumeRoleExternalId"});
    const Value& keys = source_.connection["properties"];
    if (keys["accessKeyId"].is_null() != keys["secretAccessKey"].is_null()) {
      json_["properties"].reject("accessKeyId and secretAccessKey must be given together");
    }
    copy_section("endpointConfig", {"url", "signingRegion"});
    copy_section("proxyConfig", {"host", "port", "username", "password"});
    copy_section("clientConfig",
                 {"protocol", "disableChunkedEncoding", "enablePathStyleAccess", "forceGlobalBucketAccessEnabled",
                  "crossRegionAccessEnabled", "connectionTimeout", "socketTimeout", "maxConnections"});
  }

  void copy_section(std::string_view name, std::initializer_list<std::string_view> keys) {
    const JsonReader section = json_[name];
    if (!section) return;
    if (!section.value().is_object()) section.reject("expected an object");
    copy_secrets(section, keys, source_.connection.set(name, Value::object()));
  }

  void copy_secrets(const JsonReader& from, std::initializer_list<std::string_view> keys, Value& to) const {
    for (const std::string_view key : keys) {
      const JsonReader member = from[key];
      if (member) to.set(key, member.value().is_object() ? read_secret(member, options_) : member.value());
    }
  }

  JsonReader json_;
  const SpecOptions& options_;
  FileSource source_;
};

DruidSource read_druid_source(const JsonReader& json) {
  // Druid reads these two and does nothing with them.
  json.accept({"dimensions", "metrics"});
  DruidSource source{.datasource = read_identifier(json["dataSource"]), .filter = parse_filter(json["filter"])};
  if (json["interval"]) source.interval = read_interval(json["interval"]);
  for (const JsonReader& window : json["segments"].items()) {
    source.segments.push_back({window["segmentId"].as_string(), read_intervals(window["intervals"])});
  }
  if (source.interval.has_value() != source.segments.empty())
    json.reject("exactly one of interval and segments must be set");
  return source;
}

void add_sources(const JsonReader& json, const SpecOptions& options, std::vector<InputSource>& sources) {
  enum class Type : std::uint8_t { Local, Inline, Http, S3, Azure, AzureStorage, Google, Hdfs, Druid, Combining };
  using enum Type;
  if (!json) json.expected(R"(an object such as {"type": "local", "files": ["rows.json"]})");
  const auto files = [&] { return FileSourceReader(json, options); };
  switch (json["type"].one_of<Type>({{"local", Local},
                                     {"inline", Inline},
                                     {"http", Http},
                                     {"s3", S3},
                                     {"azure", Azure},
                                     {"azureStorage", AzureStorage},
                                     {"google", Google},
                                     {"hdfs", Hdfs},
                                     {"druid", Druid},
                                     {"combining", Combining}})) {
    case Local:
      sources.emplace_back(files().local());
      break;
    case Http:
      sources.emplace_back(files().http());
      break;
    case S3:
      sources.emplace_back(files().s3());
      break;
    case Azure:
      sources.emplace_back(files().objects(Store::Azure, "azure"));
      break;
    case AzureStorage:
      sources.emplace_back(files().azure_storage());
      break;
    case Google:
      sources.emplace_back(files().objects(Store::Google, "gs"));
      break;
    case Hdfs:
      files().hadoop_paths(sources);
      break;
    case Druid:
      sources.emplace_back(read_druid_source(json));
      break;
    case Inline:
      if (json["data"].as_string().empty()) json["data"].expected("some rows");
      sources.emplace_back(InlineSource{json["data"].as_string()});
      break;
    case Combining:
      if (json["delegates"].items().empty()) json["delegates"].expected("at least one input source");
      for (const JsonReader& delegate : json["delegates"].items()) add_sources(delegate, options, sources);
  }
}

}  // namespace

std::vector<InputSource> read_input_sources(const JsonReader& json, const SpecOptions& options) {
  std::vector<InputSource> sources;
  add_sources(json, options, sources);
  return sources;
}

}  // namespace ovate
