#include <map>
#include <mutex>

#include "storage/remote/blob_store.h"
#include "storage/remote/credentials.h"
#include "storage/remote/xml.h"
#include "storage/stores.h"

namespace ovate {
namespace {

/// Its URL starts after the bucket.
HttpRequest request_for(std::string method, const std::string& uri, std::string_view query = "",
                        std::string_view body = "") {
  // libcurl would resolve these, and so ask for another object.
  if ((uri + '/').find("/../") != std::string::npos || (uri + '/').find("/./") != std::string::npos) {
    refuse("the key of {} has . or .. as a folder, which is not supported", uri);
  }
  return {.method = std::move(method),
          .url = text("/{}{}", percent_encode(Uri::parse(uri).key(), "/"), query),
          .body = body,
          .may_repeat = true};
}

class MultipartUpload : public Upload {
 public:
  MultipartUpload(const RemoteStore& store, std::string uri, const Job& job) : store_(store), uri_(std::move(uri)) {
    const HttpResponse reply = store_.call({"write", uri_, job}, request_for("POST", uri_, "?uploads="));
    query_ = "?uploadId=" + percent_encode(xml_text(reply.body, "UploadId"));
  }

  void add(std::string_view part, bool is_last, const Job& job) override {
    const HttpResponse reply =
        store_.call({"write", uri_, job}, request_for("PUT", uri_, text("{}&partNumber={}", query_, ++parts_), part));
    listing_ += text("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", parts_,
                     find_header(reply.headers, "ETag").value_or(""));
    if (!is_last) return;
    const std::string body = text("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", listing_);
    // S3 answers 200 before it joins the parts, and reports a failure in the body.
    store_.call({"write", uri_, job}, request_for("POST", uri_, query_, body), [](const HttpResponse& joined) {
      if (xml_elements(joined.body, "ETag").empty())
        throw TransientError("the parts were not joined: " + xml_text(joined.body, "Code"));
    });
  }

  void abandon(const Job& job) override {
    HttpRequest request = request_for("DELETE", uri_, query_);
    request.timeout_seconds = kAbandonSeconds;
    store_.call({"abandon", uri_, job, 404, 1}, request);
  }

 private:
  const RemoteStore& store_;
  std::string uri_;
  std::string query_;
  int parts_ = 0;
  std::string listing_;
};

class S3Store : public BlobStore {
 public:
  explicit S3Store(const StoreOptions& options)
      : BlobStore(options),
        endpoint_(chosen_endpoint(kS3EndpointVariables)),
        region_(options.s3.region.empty() ? from_environment({"AWS_REGION", "AWS_DEFAULT_REGION"})
                                          : options.s3.region) {
    region_ = region_.empty() ? "us-east-1" : plain_name(region_);
    if (!options.s3.proxy_url.empty()) check_url(options.s3.proxy_url);
    if (endpoint_.empty()) check_url(aws_endpoint(region_));
    keys_ = aws_keys(options);
  }

  std::vector<FileInfo> list_starting_with(const std::string& start, const Job& job) const override {
    const Uri uri = Uri::parse(start);
    const std::string bucket = text("{}://{}/", uri.scheme, uri.authority);
    const std::string query = "?list-type=2&prefix=" + percent_encode(uri.key());
    std::vector<FileInfo> files;
    for (std::string page = query;;) {
      const HttpResponse reply =
          call({"list", start, job}, request_for("GET", bucket, page), expect_xml("ListBucketResult"));
      for (const std::string_view object : xml_elements(reply.body, "Contents")) {
        files.push_back({bucket + xml_text(object, "Key"), parse_size(xml_text(object, "Size"))});
      }
      if (xml_text(reply.body, "IsTruncated") != "true") return files;
      const std::string token = xml_text(reply.body, "NextContinuationToken");
      // A store that knows only the first version of the call would give its first page for ever.
      if (token.empty()) fail("cannot list all of {}: the store does not support ListObjectsV2", start);
      page = query + "&continuation-token=" + percent_encode(token);
    }
  }

  void put(const std::string& uri, std::string_view bytes, const Job& job) const override {
    call({"write", uri, job}, request_for("PUT", uri, "", bytes));
  }

  std::unique_ptr<Upload> begin_upload(const std::string& uri, const Job& job) const override {
    return std::make_unique<MultipartUpload>(*this, uri, job);
  }

 private:
  HttpRequest object_request(std::string method, const std::string& uri) const override {
    return request_for(std::move(method), uri);
  }

  bool is_folder(const std::string& uri, const HttpResponse& /*head*/) const override {
    return Uri::parse(uri).key().empty();
  }

  static std::string aws_endpoint(const std::string& region) {
    return text("https://s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  }

  std::string bucket_url(const std::string& bucket, const std::string& region) const {
    // A name with a dot does not fit the wildcard of AWS's certificate.
    const bool is_in_host = endpoint_.empty() ? bucket.find('.') == std::string::npos : options_.s3.virtual_hosts;
    const Uri service = Uri::parse(endpoint_.empty() ? aws_endpoint(region) : endpoint_);
    if (is_in_host) return text("{}://{}.{}{}", service.scheme, bucket, service.authority, service.path);
    return text("{}://{}{}/{}", service.scheme, service.authority, service.path, bucket);
  }

  HttpResponse send_to(const std::string& bucket, const std::string& region, HttpRequest request,
                       const Job& job) const {
    request.url = bucket_url(bucket, region) + request.url;
    if (!options_.s3.proxy_url.empty()) request.proxy_url = options_.s3.proxy_url;
    if (const AwsKeys keys = keys_(); !keys.access_key.empty()) {
      request.credentials = {.user = keys.access_key, .password = keys.secret_key, .s3_region = region};
      if (!keys.session_token.empty()) request.headers.emplace_back("x-amz-security-token", keys.session_token);
    }
    return client_.send(request, job);
  }

  /// A bucket in another region says so, and is asked again there.
  HttpResponse send(HttpRequest request, const std::string& uri, const Job& job) const override {
    const std::string bucket = plain_name(Uri::parse(uri).authority);
    std::unique_lock lock(mutex_);
    const std::string region = regions_.try_emplace(bucket, region_).first->second;
    lock.unlock();
    HttpResponse reply = send_to(bucket, region, request, job);
    if (reply.ok()) return reply;
    const std::string actual =
        find_header(reply.headers, "x-amz-bucket-region").value_or(xml_text(reply.body, "Region"));
    if (actual.empty() || actual == region) return reply;
    lock.lock();
    regions_[bucket] = plain_name(actual);
    lock.unlock();
    return send_to(bucket, actual, std::move(request), job);
  }

  std::string endpoint_;
  std::string region_;
  std::function<AwsKeys()> keys_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> regions_;
};

}  // namespace

std::shared_ptr<const FileSystem> s3_file_system(const StoreOptions& options) {
  return std::make_shared<S3Store>(options);
}

}  // namespace ovate
