#include <atomic>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/strings.h"
#include "storage/remote/remote_store.h"
#include "storage/remote/xml.h"
#include "storage/stores.h"

namespace ovate {
namespace {

constexpr int kHttpPort = 9870;
constexpr int kHttpsPort = 9871;

/// The properties of hdfs-site.xml, in order. None if there is no such file.
std::vector<std::pair<std::string, std::string>> hadoop_settings() {
  const std::string folder = from_environment({"HADOOP_CONF_DIR"});
  const std::string path = folder + "/hdfs-site.xml";
  const Job job;
  if (folder.empty() || !local_file_system()->find(path, job)) return {};
  const Buffer<char> bytes = local_file_system()->open(path, job)->read_all();
  const std::string xml = without_xml_comments({bytes.data(), bytes.size()});
  std::vector<std::pair<std::string, std::string>> settings;
  for (const std::string_view property : xml_elements(xml, "property")) {
    settings.emplace_back(trim(xml_text(property, "name")), trim(xml_text(property, "value")));
  }
  return settings;
}

/// The NameNodes of a name service or host.
std::vector<std::string> configured_endpoints(const std::string& host) {
  auto settings = hadoop_settings();
  const bool is_secure = std::ranges::any_of(settings, [](const auto& setting) {
    return setting.first == "dfs.http.policy" && equal_ignoring_case(setting.second, "HTTPS_ONLY");
  });
  const std::string scheme = is_secure ? "https" : "http";
  const std::string key = text("dfs.namenode.{}-address", scheme);
  std::vector<std::string> endpoints;
  for (auto& [name, address] : settings) {
    if (address.starts_with("0.0.0.0:")) address.replace(0, address.find(':'), host);
    if ((name + '.').starts_with(text("{}.{}.", key, host)) ||
        (name == key && (host.empty() || address.starts_with(host + ':')))) {
      endpoints.push_back(text("{}://{}", scheme, address));
    }
  }
  return endpoints;
}

class WebHdfsStore : public RemoteStore {
 public:
  WebHdfsStore(const Uri& uri, const StoreOptions& options) : RemoteStore(options) {
    const std::string host = uri.authority.substr(0, uri.authority.rfind(':'));
    const bool names_http_port = uri.scheme != "hdfs" && host != uri.authority;
    if (const std::string chosen = chosen_endpoint({"OVATE_WEBHDFS_ENDPOINT"}); !chosen.empty() && !names_http_port) {
      for (const std::string_view endpoint : split(chosen, ',')) endpoints_.emplace_back(trim(endpoint));
    } else if (!names_http_port) {
      endpoints_ = configured_endpoints(host);
    }
    is_trusted_ = !endpoints_.empty() && options.endpoint.empty();
    if (!endpoints_.empty()) return;
    if (host.empty()) refuse("the path hdfs:{} names no NameNode: name one, or set OVATE_WEBHDFS_ENDPOINT", uri.path);
    const bool is_secure = uri.scheme == "swebhdfs";
    const std::string address =
        names_http_port ? uri.authority : text("{}:{}", host, is_secure ? kHttpsPort : kHttpPort);
    endpoints_ = {text("{}://{}", is_secure ? "https" : "http", address)};
    is_guess_ = !names_http_port;
  }

  std::vector<FileInfo> list_starting_with(const std::string& start, const Job& job) const override {
    const std::size_t name_offset = start.rfind('/') + 1;
    const std::string folder = start.substr(0, name_offset);
    std::vector<FileInfo> files;
    ask("list", folder, "LISTSTATUS", job, [&](const JsonReader& reply) {
      for (const JsonReader& status : reply["FileStatuses"]["FileStatus"].items()) {
        const std::string name = status["pathSuffix"].as_string();
        if (name.empty() || !name.starts_with(start.substr(name_offset))) continue;
        if (status["type"].as_string() == "FILE") {
          files.push_back({folder + name, static_cast<std::uint64_t>(status["length"].as_long())});
        } else {
          std::ranges::move(list_starting_with(folder + name + '/', job), std::back_inserter(files));
        }
      }
    });
    return files;
  }

  std::optional<FileInfo> find(const std::string& uri, const Job& job) const override {
    std::optional<FileInfo> file;
    ask("read", uri, "GETFILESTATUS", job, [&](const JsonReader& reply) {
      const JsonReader status = reply["FileStatus"];
      if (status["type"].as_string() == "FILE") file = {uri, static_cast<std::uint64_t>(status["length"].as_long())};
    });
    return file;
  }

  HttpRequest range_request(const std::string& uri, std::uint64_t offset, std::uint64_t count) const override {
    return request_for(uri, text("OPEN&offset={}&length={}", offset, count));
  }

 private:
  /// Its URL lacks the endpoint.
  HttpRequest request_for(const std::string& uri, std::string_view operation) const {
    const bool is_self = options_.use_ambient_credentials;
    const std::string user = is_self ? from_environment({"HADOOP_USER_NAME", "USER"}) : "";
    return {.url = text("/webhdfs/v1{}?op={}{}", percent_encode(Uri::parse(uri).path, "/"), operation,
                        user.empty() ? "" : "&user.name=" + percent_encode(user)),
            .credentials = {.negotiate = is_self}};
  }

  /// Calls `use` unless the path is missing.
  void ask(std::string_view verb, const std::string& uri, std::string_view operation, const Job& job,
           const std::function<void(const JsonReader&)>& use) const {
    Value json;
    call({verb, uri, job, 404}, request_for(uri, operation), [&](const HttpResponse& reply) {
      if (!trim(reply.body).starts_with('{')) fail("the server does not speak WebHDFS: check OVATE_WEBHDFS_ENDPOINT");
      if (reply.ok()) json = parse_json(reply.body);
    });
    if (!json.is_null()) use(JsonReader(json, "the reply of WebHDFS"));
  }

  /// Of several NameNodes only one is active, so a retry goes to the next.
  HttpResponse send(HttpRequest request, const std::string& /*uri*/, const Job& job) const override {
    const std::size_t tried = active_;
    request.url = endpoints_[tried] + request.url;
    try {
      HttpResponse reply = send_following(std::move(request), is_trusted_, job);
      if (reply.status == 403 && reply.body.find("StandbyException") != std::string::npos) {
        throw TransientError(text("the NameNode {} is on standby", endpoints_[tried]));
      }
      if (reply.status == 401) fail("the server wants Kerberos, and no valid ticket was at hand: run kinit");
      return reply;
    } catch (const TransientError& error) {
      active_ = (tried + 1) % endpoints_.size();
      throw TransientError(
          text("{}{}", error.what(), is_guess_ ? ". If WebHDFS is elsewhere, set OVATE_WEBHDFS_ENDPOINT" : ""));
    }
  }

  std::vector<std::string> endpoints_;
  /// Whether they come from this process's own settings, so that their DataNodes need no check either.
  bool is_trusted_ = false;
  bool is_guess_ = false;
  mutable std::atomic<std::size_t> active_{0};
};

}  // namespace

std::shared_ptr<const FileSystem> webhdfs_file_system(const Uri& uri, const StoreOptions& options) {
  return std::make_shared<WebHdfsStore>(uri, options);
}

}  // namespace ovate
