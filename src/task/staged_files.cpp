#include "task/staged_files.h"

#include "storage/uri.h"

namespace ovate {
namespace {

/// Druid takes keys in a task for S3 and Azure only, so GCS's HMAC keys go through its S3 interface.
StagingArea as_druid_reads_it(StagingArea area) {
  const Uri uri = Uri::parse(area.uri);
  if ((uri.scheme != "s3" && uri.scheme != "gs" && uri.scheme != "azure") || uri.authority.empty() ||
      uri.authority.find('@') != std::string::npos) {
    refuse("the staging area must be s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or azure://CONTAINER/PREFIX");
  }
  const bool has_hmac_keys = uri.scheme == "gs" && !area.secret.empty();
  if (has_hmac_keys && area.endpoint.empty()) area.endpoint = "https://storage.googleapis.com";
  if (has_hmac_keys && area.region.empty()) area.region = "auto";
  area.uri = text("{}://{}{}", has_hmac_keys ? "s3" : uri.scheme, uri.authority, uri.path);
  if (!area.uri.ends_with('/')) area.uri += '/';
  return area;
}

StoreOptions store_options(const StagingArea& area) {
  if (area.uri.starts_with("azure")) return {.endpoint = area.endpoint, .azure = {area.key_id, area.secret}};
  return {.endpoint = area.endpoint, .s3 = {area.key_id, area.secret, area.session_token, area.region}};
}

void add_s3_access(Value& source, const StagingArea& area) {
  if (!area.secret.empty()) {
    Value& keys =
        source.set("properties", Value::object({{"accessKeyId", area.key_id}, {"secretAccessKey", area.secret}}));
    if (!area.session_token.empty()) keys.set("sessionToken", area.session_token);
  }
  Value endpoint;
  if (!area.region.empty()) endpoint.set("signingRegion", area.region);
  if (!area.endpoint.empty()) {
    endpoint.set("url", area.endpoint);
    source.set("clientConfig",
               Value::object({{"protocol", Origin::of(area.endpoint).scheme}, {"enablePathStyleAccess", true}}));
  }
  if (!endpoint.is_null()) source.set("endpointConfig", std::move(endpoint));
}

}  // namespace

StagedFiles::StagedFiles(StagingArea area, const std::string& task_id)
    : area_(as_druid_reads_it(std::move(area))),
      folder_(area_.uri + task_id),
      store_(file_system_for(folder_, store_options(area_))) {}

std::size_t StagedFiles::count() const {
  const std::scoped_lock lock(mutex_);
  return uris_.size();
}

std::unique_ptr<WritableFile> StagedFiles::create(const Job& job) {
  std::unique_lock lock(mutex_);
  const std::string uri = uris_.emplace_back(text("{}/part-{:05}.parquet", folder_, uris_.size()));
  lock.unlock();
  return store_->create(uri, job);
}

Value StagedFiles::input_source() const {
  const std::string scheme = Uri::parse(folder_).scheme;
  const bool names_account = scheme == "azure" && !area_.key_id.empty();
  Value source = Value::object({{"type", names_account ? "azureStorage" : scheme == "gs" ? "google" : scheme}});
  const std::string root = names_account ? text("azureStorage://{}/", area_.key_id) : scheme + "://";
  Value& uris = source.set("uris", Value::array());
  for (const std::scoped_lock lock(mutex_); const std::string& file : uris_) {
    const Uri uri = Uri::parse(file);
    uris.push_back(root + uri.authority + percent_encode(uri.path, "/"));
  }
  if (scheme == "s3") add_s3_access(source, area_);
  if (names_account && !area_.secret.empty()) source.set("properties", Value::object({{"key", area_.secret}}));
  return source;
}

std::string StagedFiles::without_keys(std::string message) const {
  constexpr std::string_view kMask = "***";
  for (const std::string& secret : {area_.secret, area_.session_token}) {
    if (secret.empty()) continue;
    for (std::size_t at = 0; (at = message.find(secret, at)) != std::string::npos; at += kMask.size()) {
      message.replace(at, secret.size(), kMask);
    }
  }
  return message;
}

void StagedFiles::remove(const Job& job) const {
  const Job uninterrupted;
  try {
    for (const std::scoped_lock lock(mutex_); const std::string& uri : uris_) store_->remove(uri, uninterrupted);
  } catch (const Error& error) {
    job.warn(text("could not remove the files in {}: {}", folder_, error.what()));
  }
}

}  // namespace ovate
