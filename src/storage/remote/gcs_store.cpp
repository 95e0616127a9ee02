#include "base/json.h"
#include "base/json_reader.h"
#include "storage/remote/credentials.h"
#include "storage/remote/remote_store.h"
#include "storage/stores.h"

namespace ovate {
namespace {

constexpr std::string_view kGoogleEndpoint = "https://storage.googleapis.com";
constexpr int kResumeIncomplete = 308;
constexpr int kUploadCancelled = 499;

std::string objects_path(const std::string& uri) {
  return text("/storage/v1/b/{}/o", plain_name(Uri::parse(uri).authority));
}

std::string object_path(const std::string& uri) {
  return text("{}/{}", objects_path(uri), percent_encode(Uri::parse(uri).key()));
}

HttpRequest upload_request(const std::string& uri, std::string_view type, std::string_view content_type,
                           std::string_view body) {
  return {
      .method = "POST",
      .url = text("/upload{}?uploadType={}&name={}", objects_path(uri), type, percent_encode(Uri::parse(uri).key())),
      .headers = {{"Content-Type", std::string(content_type)}},
      .body = body,
      .may_repeat = true};
}

class ResumableUpload : public Upload {
 public:
  ResumableUpload(const RemoteStore& store, std::string uri, const Job& job) : store_(store), uri_(std::move(uri)) {
    const std::string metadata = to_json(Value::object({{"name", Uri::parse(uri_).key()}}));
    const HttpResponse reply =
        store_.call({"write", uri_, job}, upload_request(uri_, "resumable", "application/json", metadata));
    session_ = Uri::parse(find_header(reply.headers, "Location").value_or("")).path;
  }

  void add(std::string_view part, bool is_last, const Job& job) override {
    const std::uint64_t end = sent_ + part.size();
    const std::string range = text("bytes {}-{}/{}", sent_, end - 1, is_last ? std::to_string(end) : "*");
    const HttpRequest request{.method = "PUT", .url = session_, .headers = {{"Content-Range", range}}, .body = part};
    // GCS may keep only the start of a part. Sent again, it ignores the bytes that it has.
    store_.call({"write", uri_, job, kResumeIncomplete}, request, [&](const HttpResponse& reply) {
      const bool has_all =
          is_last ? reply.ok() : find_header(reply.headers, "Range").value_or("").ends_with(text("-{}", end - 1));
      if (!has_all) throw TransientError("the server kept only some of a part");
    });
    sent_ = end;
  }

  void abandon(const Job& job) override {
    store_.call({"abandon", uri_, job, kUploadCancelled, 1},
                {.method = "DELETE", .url = session_, .timeout_seconds = kAbandonSeconds});
  }

 private:
  const RemoteStore& store_;
  std::string uri_;
  std::string session_;
  std::uint64_t sent_ = 0;
};

class GcsStore : public RemoteStore {
 public:
  explicit GcsStore(const StoreOptions& options)
      : RemoteStore(options), endpoint_(chosen_endpoint({"OVATE_GCS_ENDPOINT", "STORAGE_EMULATOR_HOST"})) {
    if (endpoint_.empty()) check_url(endpoint_ = kGoogleEndpoint);
    if (Uri::parse(endpoint_).scheme.empty()) endpoint_ = "http://" + endpoint_;
    // A bearer token is never sent in the clear.
    if (options.use_ambient_credentials && endpoint_.starts_with("https:")) {
      tokens_ = google_tokens(Origin::of(endpoint_).host.ends_with(".googleapis.com"));
    }
  }

  std::vector<FileInfo> list_starting_with(const std::string& start, const Job& job) const override {
    const Uri uri = Uri::parse(start);
    const std::string url =
        text("{}?prefix={}&fields=items(name,size),nextPageToken", objects_path(start), percent_encode(uri.key()));
    std::vector<FileInfo> files;
    for (std::string page = url;;) {
      const Value json = ask({"list", start, job}, page);
      const JsonReader reply(json, "the reply of GCS");
      for (const JsonReader& object : reply["items"].items()) {
        files.push_back(
            {text("gs://{}/{}", uri.authority, object["name"].as_string()), parse_size(object["size"].as_string())});
      }
      if (!reply["nextPageToken"]) return files;
      page = url + "&pageToken=" + percent_encode(reply["nextPageToken"].as_string());
    }
  }

  std::optional<FileInfo> find(const std::string& uri, const Job& job) const override {
    const Value json = ask({"read", uri, job, 404}, object_path(uri));
    const JsonReader size = JsonReader(json)["size"];
    return size ? std::optional(FileInfo{uri, parse_size(size.as_string())}) : std::nullopt;
  }

  void remove(const std::string& uri, const Job& job) const override {
    call({"remove", object_uri(uri), job, 404}, {.method = "DELETE", .url = object_path(uri)});
  }

  /// Unless gzip is accepted, GCS inflates an object that is stored so, and ignores the range.
  HttpRequest range_request(const std::string& uri, std::uint64_t offset, std::uint64_t count) const override {
    return {.url = object_path(uri) + "?alt=media",
            .headers = {range_header(offset, count), {"Accept-Encoding", "gzip"}}};
  }

  void put(const std::string& uri, std::string_view bytes, const Job& job) const override {
    call({"write", uri, job}, upload_request(uri, "media", "application/octet-stream", bytes));
  }

  std::unique_ptr<Upload> begin_upload(const std::string& uri, const Job& job) const override {
    return std::make_unique<ResumableUpload>(*this, uri, job);
  }

 private:
  /// Null for the status that is also fine.
  Value ask(const Purpose& purpose, const std::string& url) const {
    Value json;
    call(purpose, {.url = url}, [&](const HttpResponse& reply) {
      try {
        if (reply.ok()) json = parse_json(reply.body);
      } catch (const BadRequest&) {
        throw TransientError("the server's reply is not JSON");
      }
    });
    return json;
  }

  HttpResponse send(HttpRequest request, const std::string& /*uri*/, const Job& job) const override {
    request.url = endpoint_ + request.url;
    if (const std::string token = tokens_ ? tokens_(job) : ""; !token.empty()) {
      request.headers.emplace_back("Authorization", "Bearer " + token);
    }
    return client_.send(request, job);
  }

  std::string endpoint_;
  TokenSource tokens_;
};

}  // namespace

std::shared_ptr<const FileSystem> gcs_file_system(const StoreOptions& options) {
  return std::make_shared<GcsStore>(options);
}

}  // namespace ovate
