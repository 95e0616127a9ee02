#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>

#include "base/on_demand.h"
#include "base/strings.h"
#include "storage/remote/blob_store.h"
#include "storage/remote/credentials.h"
#include "storage/remote/xml.h"
#include "storage/stores.h"

namespace ovate {
namespace {

constexpr std::string_view kApiVersion = "2021-08-06";

/// azure://CONTAINER/NAME or azureStorage://ACCOUNT/CONTAINER/NAME.
struct Blob {
  std::string container;
  std::string name;

  explicit Blob(const std::string& uri) {
    const Uri parts = Uri::parse(uri);
    const std::string path = parts.scheme == "azure" ? parts.authority + parts.path : parts.key();
    container = plain_name(path.substr(0, path.find('/')));
    name = path.substr(std::min(container.size() + 1, path.size()));
  }
};

/// Its URL starts after the account.
HttpRequest request_for(std::string method, const std::string& uri, std::string_view query = "",
                        std::string_view body = "") {
  const Blob blob(uri);
  return {.method = std::move(method),
          .url = text("/{}/{}{}", blob.container, percent_encode(blob.name, "/"), query),
          .body = body};
}

std::string connection_setting(std::string_view name) {
  const std::string settings = from_environment({"AZURE_STORAGE_CONNECTION_STRING"});
  for (const std::string_view setting : split(settings, ';')) {
    if (setting.starts_with(text("{}=", name))) return std::string(setting.substr(name.size() + 1));
  }
  return {};
}

std::string ambient_setting(std::initializer_list<const char*> variables, std::string_view name) {
  const std::string value = from_environment(variables);
  return value.empty() ? connection_setting(name) : value;
}

/// strftime would follow the locale of the host process.
std::string http_date() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  gmtime_r(&now, &utc);
  const auto name = [](std::string_view names, std::size_t index) { return names.substr(3 * index, 3); };
  return text("{}, {:02} {} {} {:02}:{:02}:{:02} GMT", name("SunMonTueWedThuFriSat", utc.tm_wday), utc.tm_mday,
              name("JanFebMarAprMayJunJulAugSepOctNovDec", utc.tm_mon), utc.tm_year + 1900, utc.tm_hour, utc.tm_min,
              utc.tm_sec);
}

/// For a request that has no standard header but Content-Length and Range.
std::string shared_key_signature(const HttpRequest& request, const std::string& account, const std::string& key) {
  std::string message = text("{}\n\n\n{}\n\n\n\n\n\n\n\n{}\n", request.method,
                             request.body.empty() ? "" : std::to_string(request.body.size()),
                             find_header(request.headers, "Range").value_or(""));
  for (const auto& [name, value] : std::map<std::string, std::string>(request.headers.begin(), request.headers.end())) {
    if (name.starts_with("x-ms-")) message += text("{}:{}\n", name, value);
  }
  const std::string resource = Uri::parse(request.url).path;
  const std::vector<std::string_view> path_and_query = split(resource, '?');
  message += text("/{}{}", account, path_and_query[0]);
  std::map<std::string_view, std::string> parameters;
  for (const std::string_view parameter :
       path_and_query.size() > 1 ? split(path_and_query[1], '&') : std::vector<std::string_view>()) {
    parameters[parameter.substr(0, parameter.find('='))] = percent_decode(parameter.substr(parameter.find('=') + 1));
  }
  for (const auto& [name, value] : parameters) message += text("\n{}:{}", name, value);

  const std::optional<std::string> secret = decode_base64(key);
  if (!secret) refuse("the key of the Azure storage account {} is not Base64", account);
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), secret->data(), static_cast<int>(secret->size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data(), nullptr);
  return encode_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

class BlockUpload : public Upload {
 public:
  BlockUpload(const RemoteStore& store, std::string uri) : store_(store), uri_(std::move(uri)) {}

  void add(std::string_view part, bool is_last, const Job& job) override {
    const std::string id = encode_base64(random_hex(24));
    store_.call({"write", uri_, job}, request_for("PUT", uri_, "?comp=block&blockid=" + percent_encode(id), part));
    listing_ += text("<Latest>{}</Latest>", id);
    if (!is_last) return;
    const std::string body = text(R"(<?xml version="1.0" encoding="utf-8"?><BlockList>{}</BlockList>)", listing_);
    store_.call({"write", uri_, job}, request_for("PUT", uri_, "?comp=blocklist", body));
  }

  /// Blocks that are never committed show in no listing, and Azure drops them after a week.
  void abandon(const Job& /*job*/) override {}

 private:
  const RemoteStore& store_;
  std::string uri_;
  std::string listing_;
};

class AzureStore : public BlobStore {
 public:
  AzureStore(const Uri& uri, const StoreOptions& options) : BlobStore(options), access_(options.azure) {
    const std::string own_account =
        ambient_setting({"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"}, "AccountName");
    if (uri.scheme != "azure") access_.account = uri.authority;
    if (access_.account.empty()) access_.account = own_account;
    if (access_.account.empty())
      refuse("azure://{} names no storage account: set AZURE_STORAGE_ACCOUNT", uri.authority);
    const bool is_own_account = own_account.empty() || own_account == access_.account;
    choose_endpoint(is_own_account);
    if (!has_secret() && options.use_ambient_credentials && is_own_account) {
      access_.key = ambient_setting({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"}, "AccountKey");
      access_.sas_token = ambient_setting({"AZURE_STORAGE_SAS_TOKEN"}, "SharedAccessSignature");
    }
    if (access_.sas_token.starts_with('?')) access_.sas_token.erase(0, 1);
    // A bearer token is never sent in the clear.
    const bool wants_token = !access_.client_id.empty() || (!has_secret() && options.use_ambient_credentials);
    if (wants_token && endpoint_.starts_with("https:")) tokens_ = OVATE_ON_DEMAND(cloud_sdks, azure_tokens)(access_);
  }

  std::vector<FileInfo> list_starting_with(const std::string& start, const Job& job) const override {
    const Blob prefix(start);
    std::string container = start.substr(0, start.size() - prefix.name.size());
    if (!container.ends_with('/')) container += '/';
    const std::string url = text("/{}?restype=container&comp=list{}", prefix.container,
                                 prefix.name.empty() ? "" : "&prefix=" + percent_encode(prefix.name));
    std::vector<FileInfo> files;
    for (std::string page = url;;) {
      const HttpResponse reply = call({"list", start, job}, {.url = page}, expect_xml("EnumerationResults"));
      for (const std::string_view blob : xml_elements(reply.body, "Blob")) {
        if (xml_text(blob, "ResourceType") == "directory") continue;
        files.push_back({container + xml_text(blob, "Name"), parse_size(xml_text(blob, "Content-Length"))});
      }
      const std::string marker = xml_text(reply.body, "NextMarker");
      if (marker.empty()) return files;
      page = url + "&marker=" + percent_encode(marker);
    }
  }

  void put(const std::string& uri, std::string_view bytes, const Job& job) const override {
    HttpRequest request = request_for("PUT", uri, "", bytes);
    request.headers = {{"x-ms-blob-type", "BlockBlob"}};
    call({"write", uri, job}, request);
  }

  std::unique_ptr<Upload> begin_upload(const std::string& uri, const Job& /*job*/) const override {
    return std::make_unique<BlockUpload>(*this, uri);
  }

 private:
  HttpRequest object_request(std::string method, const std::string& uri) const override {
    return request_for(std::move(method), uri);
  }

  bool is_folder(const std::string& /*uri*/, const HttpResponse& head) const override {
    return find_header(head.headers, "x-ms-meta-hdi_isfolder") == "true";
  }

  bool has_secret() const { return !access_.key.empty() || !access_.sas_token.empty() || !access_.client_id.empty(); }

  void choose_endpoint(bool is_own_account) {
    const std::string account = plain_name(access_.account);
    endpoint_ = chosen_endpoint({"OVATE_AZURE_ENDPOINT"});
    if (endpoint_.empty() && is_own_account) endpoint_ = connection_setting("BlobEndpoint");
    if (endpoint_.ends_with('/')) endpoint_.pop_back();
    if (endpoint_.empty()) {
      const std::string suffix = connection_setting("EndpointSuffix");
      endpoint_ = text("https://{}.blob.{}", account, suffix.empty() ? "core.windows.net" : suffix);
      check_url(endpoint_);
    }
    // An emulator wants the account in the path.
    const Uri service = Uri::parse(endpoint_);
    if (service.path.empty() && !service.authority.starts_with(account + '.')) endpoint_ += '/' + account;
  }

  HttpResponse send(HttpRequest request, const std::string& /*uri*/, const Job& job) const override {
    request.url = endpoint_ + request.url;
    request.headers.emplace_back("x-ms-date", http_date());
    request.headers.emplace_back("x-ms-version", kApiVersion);
    if (!access_.key.empty()) {
      const std::string signature = shared_key_signature(request, access_.account, access_.key);
      request.headers.emplace_back("Authorization", text("SharedKey {}:{}", access_.account, signature));
    } else if (!access_.sas_token.empty()) {
      request.url += (request.url.find('?') == std::string::npos ? '?' : '&') + access_.sas_token;
    } else if (tokens_) {
      request.headers.emplace_back("Authorization", "Bearer " + tokens_(job));
    }
    return client_.send(request, job);
  }

  StoreOptions::Azure access_;
  std::string endpoint_;
  TokenSource tokens_;
};

}  // namespace

std::shared_ptr<const FileSystem> azure_file_system(const Uri& uri, const StoreOptions& options) {
  return std::make_shared<AzureStore>(uri, options);
}

}  // namespace ovate
