#include "storage/file_system.h"

#include <algorithm>
#include <cstdlib>

#include "base/strings.h"
#include "storage/stores.h"

namespace ovate {
namespace {

bool has_folders(const Uri& uri) { return uri.is_local() || uri.scheme.ends_with("hdfs"); }

}  // namespace

Buffer<char> ReadableFile::read_all() const {
  Buffer<char> bytes(size());
  bytes.resize(read_at(0, bytes));
  return bytes;
}

std::vector<FileInfo> FileSystem::list(const std::string& prefix, const Job& job) const {
  const bool needs_slash = has_folders(Uri::parse(prefix)) && !prefix.empty() && !prefix.ends_with('/');
  std::vector<FileInfo> files = list_starting_with(needs_slash ? prefix + '/' : prefix, job);
  std::ranges::sort(files, {}, &FileInfo::uri);
  return files;
}

std::shared_ptr<const FileSystem> file_system_for(const std::string& uri, const StoreOptions& options) {
  const Uri parts = Uri::parse(uri);
  const std::string& scheme = parts.scheme;
  if (parts.is_local()) return local_file_system();
  if (scheme == "http" || scheme == "https") return http_file_system(options);
  if (scheme == "hdfs" || scheme == "webhdfs" || scheme == "swebhdfs") return webhdfs_file_system(parts, options);
  if (scheme == "s3" || scheme == "s3a" || scheme == "s3n") return s3_file_system(options);
  if (scheme == "azure" || scheme == "azurestorage") return azure_file_system(parts, options);
  if (scheme == "gs") return gcs_file_system(options);
  refuse("the scheme {} is not supported: use a path, or file, s3, gs, azure, azureStorage, http, https or hdfs",
         quoted_excerpt(scheme));
}

std::string from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

}  // namespace ovate
