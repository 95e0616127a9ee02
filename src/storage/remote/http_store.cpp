#include <map>
#include <mutex>

#include "storage/local_file.h"
#include "storage/remote/remote_store.h"
#include "storage/stores.h"

namespace ovate {
namespace {

/// Ends a download of which only the headers were wanted.
struct SeenEnough {};

/// A whole file, in a temporary one that has no name. Copies share it.
class Download : public ReadableFile {
 public:
  explicit Download(const std::string& folder) : file_(std::make_shared<LocalFile>(LocalFile::temporary(folder))) {}

  void restart() { size_ = 0; }
  void append(std::string_view bytes) { file_->write_at(std::exchange(size_, size_ + bytes.size()), bytes); }

  std::uint64_t size() const override { return size_; }
  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    return file_->read_at(offset, out.first(std::min<std::uint64_t>(out.size(), size_ - std::min(offset, size_))))
        .size();
  }

 private:
  std::shared_ptr<LocalFile> file_;
  std::uint64_t size_ = 0;
};

/// Reads by ranges where the server can, and otherwise downloads the file first.
class HttpStore : public RemoteStore {
 public:
  explicit HttpStore(const StoreOptions& options) : RemoteStore(options) {}

  std::vector<FileInfo> list_starting_with(const std::string& start, const Job& /*job*/) const override {
    refuse("cannot list {}: name each file of an HTTP source", without_secrets(start));
  }

  std::optional<FileInfo> find(const std::string& uri, const Job& job) const override {
    const std::optional<Known> known = probe(uri, job);
    return known ? std::optional(FileInfo{uri, known->size}) : std::nullopt;
  }

  std::unique_ptr<ReadableFile> open(const std::string& uri, const Job& job,
                                     std::optional<std::uint64_t> /*size*/) const override {
    const std::optional<Known> known = probe(uri, job);
    if (!known) fail("cannot read {}: there is no such file", without_secrets(uri));
    if (known->has_ranges) return RemoteStore::open(uri, job, known->size);
    if (known->download) return std::make_unique<Download>(*known->download);
    std::unique_ptr<Download> file = download(uri, job);
    if (file->size() != known->size) fail("cannot read {}: it changed while it was being read", without_secrets(uri));
    return file;
  }

  HttpRequest range_request(const std::string& uri, std::uint64_t offset, std::uint64_t count) const override {
    return {.url = uri, .headers = {range_header(offset, count)}};
  }

 private:
  struct Known {
    std::uint64_t size = 0;
    bool has_ranges = false;
    /// Kept if there was no other way to learn the size.
    std::shared_ptr<const Download> download;
  };

  HttpResponse send(HttpRequest request, const std::string& /*uri*/, const Job& job) const override {
    request.credentials = options_.http_credentials;
    HttpResponse reply = send_following(std::move(request), false, job);
    // An empty file has no first byte.
    if (reply.status == 416 && find_header(reply.headers, "Content-Range") == "bytes */0") return {.status = 204};
    return reply;
  }

  /// Asks for the first byte, since a signed URL is not valid for HEAD.
  HttpResponse first_byte_head(const std::string& uri, const Job& job) const {
    HttpResponse seen;
    HttpRequest request = range_request(uri, 0, 1);
    request.on_head = [&](const HttpResponse& head) {
      seen = head;
      if (head.status != 206) throw SeenEnough();
    };
    try {
      return call({"read", uri, job, 404}, request);
    } catch (const SeenEnough&) {
      return seen;
    }
  }

  std::optional<Known> probe(const std::string& uri, const Job& job) const {
    if (const std::scoped_lock lock(mutex_); known_.contains(uri)) return known_.at(uri);
    const HttpResponse head = first_byte_head(uri, job);
    if (head.status == 404) return std::nullopt;
    const std::string range = find_header(head.headers, "Content-Range").value_or("*");
    const std::optional<std::string> length = find_header(head.headers, "Content-Length");
    Known known;
    if (head.status == 206 && !range.ends_with('*')) {
      known = {parse_size(range.substr(range.rfind('/') + 1)), true};
    } else if (head.status == 200 && length) {
      known.size = parse_size(*length);
    } else if (head.status != 204) {
      known.download = download(uri, job);
      known.size = known.download->size();
    }
    const std::scoped_lock lock(mutex_);
    return known_[uri] = known;
  }

  std::unique_ptr<Download> download(const std::string& uri, const Job& job) const {
    auto file = std::make_unique<Download>(job.resources.temp_dir);
    call({"read", uri, job},
         {.url = uri,
          .on_head = [&](const HttpResponse& /*head*/) { file->restart(); },
          .on_body = [&](const HttpResponse& /*head*/, std::string_view piece) { file->append(piece); }});
    return file;
  }

  mutable std::mutex mutex_;
  mutable std::map<std::string, Known> known_;
};

}  // namespace

std::shared_ptr<const FileSystem> http_file_system(const StoreOptions& options) {
  return std::make_shared<HttpStore>(options);
}

}  // namespace ovate
