#include "storage/remote/remote_store.h"

#include <algorithm>
#include <future>
#include <mutex>

#include "base/json.h"
#include "base/strings.h"
#include "base/whole_text.h"
#include "storage/remote/xml.h"
#include "storage/side_by_side.h"
#include "storage/stores.h"

namespace ovate {
namespace {

constexpr std::size_t kRangeBytes = std::size_t{4} << 20;
constexpr std::size_t kPartBytes = std::size_t{8} << 20;
/// Parts grow after so many, since S3 takes only 10,000.
constexpr std::size_t kPartsOfOneSize = 250;
constexpr int kMaxRedirects = 10;

/// The reason that S3, Azure, GCS or WebHDFS gives. Other bodies are left out: they may echo a request's secrets.
std::string reason_in(const HttpResponse& reply) {
  if (const std::string code = xml_text(reply.body, "Code"); !code.empty()) {
    const std::string message = xml_text(reply.body, "Message");
    return text("{}: {}", code, message.substr(0, message.find('\n')));
  }
  try {
    const Value json = parse_json(reply.body);
    const Value& message = json[json.find("error") != nullptr ? "error" : "RemoteException"]["message"];
    return message.is_string() ? message.as_string().substr(0, message.as_string().find('\n')) : "";
  } catch (const BadRequest&) {
    return find_header(reply.headers, "x-ms-error-code").value_or("");
  }
}

void check_status(const HttpResponse& reply) {
  if (reply.ok()) return;
  constexpr std::size_t kMaxReasonBytes = 400;
  std::string reason = reason_in(reply).substr(0, kMaxReasonBytes);
  std::erase_if(reason, [](char c) { return c < ' ' || c > '~'; });
  if (reason.empty() && (reply.status == 401 || reply.status == 403)) reason = "access is denied";
  if (reason.empty() && reply.status == 404) reason = "there is no such file";
  const std::string message = text("the server answered {}{}", reply.status, reason.empty() ? "" : " (" + reason + ")");
  if (is_transient_status(reply.status) || reason.starts_with("RequestTimeout")) throw TransientError(message);
  throw Error(message);
}

class RemoteReader : public ReadableFile {
 public:
  RemoteReader(std::shared_ptr<const RemoteStore> store, std::string uri, std::uint64_t size, const Job& job)
      : store_(std::move(store)), uri_(std::move(uri)), size_(size), job_(job) {}

  std::uint64_t size() const override { return size_; }
  bool is_remote() const override { return true; }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    const std::size_t wanted = std::min<std::uint64_t>(out.size(), size_ - std::min(offset, size_));
    side_by_side((wanted + kRangeBytes - 1) / kRangeBytes, [&](std::size_t index) {
      const std::size_t start = index * kRangeBytes;
      read_range(offset + start, out.subspan(start, std::min(kRangeBytes, wanted - start)));
    });
    return wanted;
  }

 private:
  void read_range(std::uint64_t offset, std::span<char> out) const {
    std::size_t filled = 0;
    HttpRequest request = store_->range_request(uri_, offset, out.size());
    request.on_head = [&](const HttpResponse& head) {
      check_unchanged(head, offset);
      filled = 0;
    };
    request.on_body = [&](const HttpResponse& /*head*/, std::string_view piece) {
      if (piece.size() > out.size() - filled) fail("the server sent more than the range that was asked for");
      filled += piece.copy(out.data() + filled, piece.size());
    };
    store_->call({"read", uri_, job_}, request, [&](const HttpResponse& /*reply*/) {
      if (filled < out.size()) throw TransientError(text("the server sent {} bytes of {}", filled, out.size()));
    });
  }

  /// Ranges of two versions of a file must never be joined.
  void check_unchanged(const HttpResponse& head, std::uint64_t offset) const {
    const std::optional<std::string> range = find_header(head.headers, "Content-Range");
    if (range && !range->starts_with(text("bytes {}-", offset)))
      fail("the server sent another range than was asked for");
    const bool same_size = !range || range->ends_with("/*") || range->ends_with(text("/{}", size_));
    const std::optional<std::string> version = find_header(head.headers, "ETag");
    const std::scoped_lock lock(mutex_);
    if (!version_) version_ = version;
    if (!same_size || (version && version != version_)) fail("it changed while it was being read");
  }

  std::shared_ptr<const RemoteStore> store_;
  std::string uri_;
  std::uint64_t size_;
  const Job& job_;
  mutable std::mutex mutex_;
  mutable std::optional<std::string> version_;
};

/// Sends one part while the next is being written.
class RemoteWriter : public WritableFile {
 public:
  RemoteWriter(std::shared_ptr<const RemoteStore> store, std::string uri, const Job& job)
      : store_(std::move(store)), uri_(std::move(uri)), job_(job) {}

  ~RemoteWriter() override {
    if (sending_.valid()) sending_.wait();
    try {
      // The job may well be cancelled by now.
      if (upload_) upload_->abandon(Job());
    } catch (const Error& error) {
      job_.log(error.what());
    }
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (part_.size() == part_bytes()) send_part();
      const std::string_view fitting = bytes.substr(0, part_bytes() - part_.size());
      part_.append(fitting);
      bytes.remove_prefix(fitting.size());
    }
  }

  void commit() override {
    if (!upload_) return store_->put(uri_, {part_.data(), part_.size()}, job_);
    sending_.get();
    upload_->add({part_.data(), part_.size()}, true, job_);
    upload_.reset();
  }

 private:
  std::size_t part_bytes() const { return kPartBytes * (1 + parts_ / kPartsOfOneSize); }

  void send_part() {
    if (!upload_) upload_ = store_->begin_upload(uri_, job_);
    if (sending_.valid()) sending_.get();
    sending_ = std::async(std::launch::async, [this, part = std::exchange(part_, {})] {
      upload_->add({part.data(), part.size()}, false, job_);
    });
    ++parts_;
  }

  std::shared_ptr<const RemoteStore> store_;
  std::string uri_;
  const Job& job_;
  Buffer<char> part_;
  std::size_t parts_ = 0;
  std::unique_ptr<Upload> upload_;
  std::future<void> sending_;
};

[[noreturn]] void refuse_change(const std::string& uri) {
  refuse("cannot change {}: ovate only reads from HTTP and HDFS", without_secrets(uri));
}

}  // namespace

std::unique_ptr<ReadableFile> RemoteStore::open(const std::string& uri, const Job& job,
                                                std::optional<std::uint64_t> size) const {
  if (!size) {
    const std::optional<FileInfo> found = find(uri, job);
    if (!found) fail("cannot read {}: there is no such file", without_secrets(uri));
    size = found->size;
  }
  return std::make_unique<RemoteReader>(shared_from_this(), uri, *size, job);
}

std::unique_ptr<WritableFile> RemoteStore::create(const std::string& uri, const Job& job) const {
  return std::make_unique<RemoteWriter>(shared_from_this(), object_uri(uri), job);
}

void RemoteStore::remove(const std::string& uri, const Job& /*job*/) const { refuse_change(uri); }

void RemoteStore::put(const std::string& uri, std::string_view /*bytes*/, const Job& /*job*/) const {
  refuse_change(uri);
}

std::unique_ptr<Upload> RemoteStore::begin_upload(const std::string& uri, const Job& /*job*/) const {
  refuse_change(uri);
}

HttpResponse RemoteStore::call(const Purpose& purpose, const HttpRequest& request,
                               const std::function<void(const HttpResponse&)>& verify) const {
  const auto worded = [&](const Error& error) {
    return text("cannot {} {}: {}", purpose.verb, without_secrets(purpose.uri), error.what());
  };
  HttpResponse reply;
  const auto attempt = [&] {
    try {
      reply = send(request, purpose.uri, purpose.job);
      if (reply.status != purpose.also_fine) check_status(reply);
      if (verify) verify(reply);
    } catch (const TransientError& error) {
      throw TransientError(worded(error));
    } catch (const BadRequest&) {
      throw;
    } catch (const Error& error) {
      purpose.job.check_cancelled();
      throw Error(worded(error));
    }
  };
  with_retries(purpose.job, attempt, {.attempts = purpose.attempts});
  return reply;
}

HttpResponse RemoteStore::send_following(HttpRequest request, bool is_trusted, const Job& job) const {
  const Origin first = Origin::of(request.url);
  const HttpHeaders own_headers = request.headers;
  request.headers.insert(request.headers.end(), options_.http_headers.begin(), options_.http_headers.end());
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    if (!is_trusted) check_url(request.url);
    HttpResponse reply = client_.send(request, job);
    if (reply.redirect_url.empty()) return reply;
    request.url = reply.redirect_url;
    if (Origin::of(request.url) == first) continue;
    request.headers = own_headers;
    request.credentials = {};
  }
  fail("it redirects more than {} times", kMaxRedirects);
}

void RemoteStore::check_url(const std::string& url) const {
  if (options_.check_url) options_.check_url(url);
}

std::string RemoteStore::chosen_endpoint(std::initializer_list<const char*> variables) const {
  if (!options_.endpoint.empty()) check_url(options_.endpoint);
  const std::string endpoint = options_.endpoint.empty() ? from_environment(variables) : options_.endpoint;
  return endpoint.substr(0, endpoint.find_last_not_of('/') + 1);
}

std::pair<std::string, std::string> range_header(std::uint64_t offset, std::uint64_t count) {
  return {"Range", text("bytes={}-{}", offset, offset + count - 1)};
}

std::function<void(const HttpResponse&)> expect_xml(std::string_view root) {
  return [ending = text("</{}>", root)](const HttpResponse& reply) {
    if (!trim(reply.body).ends_with(ending)) throw TransientError("the server's reply is not a whole listing");
  };
}

std::string object_uri(const std::string& uri) {
  if (Uri::parse(uri).key().empty() || uri.ends_with('/')) refuse("{} names a bucket or folder, not an object", uri);
  return uri;
}

std::uint64_t parse_size(std::string_view digits) {
  if (const auto size = whole_text_as<std::uint64_t>(digits)) return *size;
  fail("the server gave {} as a size", quoted_excerpt(digits));
}

std::string plain_name(const std::string& name) {
  if (name.empty() || percent_encode(name, "$") != name) {
    refuse("{} is not the name of a bucket, container, account or region", quoted_excerpt(name));
  }
  return name;
}

}  // namespace ovate
