#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>

#include "storage/file_system.h"
#include "storage/uri.h"

namespace ovate {

/// How long to wait for a store to drop an unfinished upload. The user may be waiting after Ctrl-C.
inline constexpr double kAbandonSeconds = 0.7;

/// A large object on its way up, which nobody sees before its last part.
class Upload {
 public:
  virtual ~Upload() = default;

  /// Parts come one at a time. All but the last are multiples of 8 MiB; the last is not empty.
  virtual void add(std::string_view part, bool is_last, const Job& job) = 0;
  virtual void abandon(const Job& job) = 0;
};

/// What the stores behind HTTP share: retries, messages, parallel ranged reads, and uploads in parts. A subclass says
/// only what its requests look like.
class RemoteStore : public FileSystem, public std::enable_shared_from_this<RemoteStore> {
 public:
  std::unique_ptr<ReadableFile> open(const std::string& uri, const Job& job,
                                     std::optional<std::uint64_t> size) const override;
  std::unique_ptr<WritableFile> create(const std::string& uri, const Job& job) const override;
  void remove(const std::string& uri, const Job& job) const override;

  /// What a request is for. A failure is worded "cannot VERB URI: CAUSE".
  struct Purpose {
    std::string_view verb;
    std::string uri;
    const Job& job;
    /// A status other than 2xx that is no failure.
    int also_fine = 0;
    int attempts = 7;
  };
  /// Sends the request until it succeeds or cannot. `verify` sees each reply, and may throw TransientError.
  HttpResponse call(const Purpose& purpose, const HttpRequest& request,
                    const std::function<void(const HttpResponse&)>& verify = {}) const;

  virtual HttpRequest range_request(const std::string& uri, std::uint64_t offset, std::uint64_t count) const = 0;
  /// These two refuse, unless the store can be written.
  virtual void put(const std::string& uri, std::string_view bytes, const Job& job) const;
  virtual std::unique_ptr<Upload> begin_upload(const std::string& uri, const Job& job) const;

 protected:
  explicit RemoteStore(StoreOptions options) : options_(std::move(options)) {}

  /// One attempt, with credentials added.
  virtual HttpResponse send(HttpRequest request, const std::string& uri, const Job& job) const = 0;
  /// Follows redirects. Credentials and the headers of the options go only to the first origin.
  HttpResponse send_following(HttpRequest request, bool is_trusted, const Job& job) const;
  void check_url(const std::string& url) const;
  /// From the options, which check_url sees first, or else from the first of these variables. No slash ends it.
  std::string chosen_endpoint(std::initializer_list<const char*> variables) const;

  const StoreOptions options_;
  const HttpClient client_;
};

/// The header that asks for these bytes.
std::pair<std::string, std::string> range_header(std::uint64_t offset, std::uint64_t count);
/// For RemoteStore::call: demands a reply that ends with this element, lest half a listing pass for the whole.
std::function<void(const HttpResponse&)> expect_xml(std::string_view root);
/// Throws BadRequest if the URI names a bucket or folder, which the same request might otherwise change.
std::string object_uri(const std::string& uri);
/// Throws Error unless it is a whole number.
std::uint64_t parse_size(std::string_view digits);
/// Throws BadRequest unless the name of a bucket, container, account or region is safe inside a URL's host.
std::string plain_name(const std::string& name);

}  // namespace ovate
