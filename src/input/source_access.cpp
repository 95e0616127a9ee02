#include "input/source_access.h"

#include <algorithm>
#include <filesystem>

#include "base/json_reader.h"
#include "base/strings.h"
#include "storage/uri.h"

namespace ovate {
namespace {

namespace fs = std::filesystem;

bool is_allowed(const Origin& origin, std::string_view entry) {
  const std::string allowed = lower_ascii(entry);
  if (allowed.starts_with("*.")) return origin.host.ends_with(allowed.substr(1));
  return allowed == origin.host || allowed == text("{}:{}", origin.host, origin.port);
}

void check_host(const std::string& url, const std::vector<std::string>& allowed_hosts) {
  const Origin origin = Origin::of(url);
  if (std::ranges::none_of(allowed_hosts, [&](const std::string& entry) { return is_allowed(origin, entry); })) {
    refuse("this server may not fetch from {}:{}: start it with --allow-host {}", origin.host, origin.port,
           origin.host);
  }
}

std::string proxy_url(const JsonReader& proxy) {
  if (!proxy["host"]) return "";
  const std::string user = proxy["username"] ? text("{}:{}@", percent_encode(proxy["username"].as_string()),
                                                    percent_encode(proxy["password"].string_or("")))
                                             : "";
  return text("http://{}{}:{}", user, proxy["host"].as_string(), proxy["port"].long_or(80));
}

void read_s3(const JsonReader& connection, StoreOptions& options) {
  const JsonReader properties = connection["properties"];
  options.s3 = {.access_key = properties["accessKeyId"].string_or(""),
                .secret_key = properties["secretAccessKey"].string_or(""),
                .session_token = properties["sessionToken"].string_or(""),
                .region = connection["endpointConfig"]["signingRegion"].string_or(""),
                .role_arn = properties["assumeRoleArn"].string_or(""),
                .external_id = properties["assumeRoleExternalId"].string_or(""),
                .proxy_url = proxy_url(connection["proxyConfig"]),
                .virtual_hosts = !connection["clientConfig"]["enablePathStyleAccess"].bool_or(true)};
  options.endpoint = connection["endpointConfig"]["url"].string_or("");
  if (!options.endpoint.empty() && Uri::parse(options.endpoint).scheme.empty()) {
    options.endpoint = text("{}://{}", connection["clientConfig"]["protocol"].string_or("https"), options.endpoint);
  }
}

void read_azure(const JsonReader& properties, StoreOptions& options) {
  options.azure = {.key = properties["key"].string_or(""),
                   .sas_token = properties["sharedAccessStorageToken"].string_or(""),
                   .tenant_id = properties["tenantId"].string_or(""),
                   .client_id = properties["appRegistrationClientId"].string_or(""),
                   .client_secret = properties["appRegistrationClientSecret"].string_or("")};
}

void read_http(const JsonReader& connection, StoreOptions& options) {
  options.http_credentials = {.user = connection["httpAuthenticationUsername"].string_or(""),
                              .password = connection["httpAuthenticationPassword"].string_or("")};
  const JsonReader headers = connection["requestHeaders"];
  if (!headers) return;
  for (const auto& header : headers.value().as_object()) {
    options.http_headers.emplace_back(header.first, headers[header.first].as_string());
  }
}

fs::path resolved(const std::string& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path.empty() ? "." : path, error), error);
}

}  // namespace

StoreOptions store_options(const FileSource& source, const SourcePolicy& policy) {
  StoreOptions options{.use_ambient_credentials = policy.lend_credentials};
  const JsonReader connection(source.connection, "inputSource");
  if (source.store == FileSource::Store::S3) read_s3(connection, options);
  if (source.store == FileSource::Store::AzureStorage) read_azure(connection["properties"], options);
  if (source.store == FileSource::Store::Http) read_http(connection, options);
  if (policy.allowed_hosts) {
    options.check_url = [hosts = *policy.allowed_hosts](const std::string& url) { check_host(url, hosts); };
  }
  return options;
}

std::string readable_path(const std::string& path, const SourcePolicy& policy) {
  if (!policy.readable_folders) return path;
  const fs::path real = resolved(path);
  for (const std::string& folder : *policy.readable_folders) {
    const fs::path inside = real.lexically_relative(resolved(folder));
    // A link can survive one resolution when it follows a missing folder and "..".
    if (!inside.empty() && *inside.begin() != ".." && resolved(real) == real) return real;
  }
  refuse("this server may not read {}: start it with --allow-read and a folder that holds it", path);
}

}  // namespace ovate
