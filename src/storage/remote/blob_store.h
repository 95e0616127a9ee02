#pragma once

#include "storage/remote/remote_store.h"

namespace ovate {

/// A store in which one URL takes HEAD, GET and DELETE for an object, as in S3 and Azure.
class BlobStore : public RemoteStore {
 public:
  std::optional<FileInfo> find(const std::string& uri, const Job& job) const final {
    const HttpResponse reply = call({"read", uri, job, 404}, object_request("HEAD", uri));
    if (!reply.ok() || is_folder(uri, reply)) return std::nullopt;
    return FileInfo{uri, parse_size(find_header(reply.headers, "Content-Length").value_or(""))};
  }

  void remove(const std::string& uri, const Job& job) const final {
    call({"remove", object_uri(uri), job, 404}, object_request("DELETE", uri));
  }

  HttpRequest range_request(const std::string& uri, std::uint64_t offset, std::uint64_t count) const final {
    HttpRequest request = object_request("GET", uri);
    request.headers = {range_header(offset, count)};
    return request;
  }

 protected:
  using RemoteStore::RemoteStore;

 private:
  virtual HttpRequest object_request(std::string method, const std::string& uri) const = 0;
  /// Given the reply to a HEAD that succeeded.
  virtual bool is_folder(const std::string& uri, const HttpResponse& head) const = 0;
};

}  // namespace ovate
