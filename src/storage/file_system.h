#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/job.h"
#include "storage/store_options.h"

namespace ovate {

struct FileInfo {
  /// A path for a local file. In an object store SCHEME://BUCKET/KEY, with the key as it is, not percent-encoded.
  std::string uri;
  std::uint64_t size = 0;
};

/// Thread-safe. The Job that opened it must outlive it.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  virtual std::uint64_t size() const = 0;
  /// Fills `out`, but for what lies past size(), and returns the count. Throws Error, naming the file and the cause,
  /// once retries have failed, or if the file has shrunk.
  virtual std::size_t read_at(std::uint64_t offset, std::span<char> out) const = 0;
  /// Whether each read is a request, so that few large ones are much quicker than many small ones.
  virtual bool is_remote() const { return false; }

  Buffer<char> read_all() const;
};

/// Appears under its name, whole, when commit() returns. Destroyed before that, it leaves nothing behind.
class WritableFile {
 public:
  virtual ~WritableFile() = default;

  virtual void write(std::string_view bytes) = 0;
  /// Makes the file durable, replacing any other of its name.
  virtual void commit() = 0;
};

/// One store, whose files are named by whole URIs. Thread-safe. Failures throw Error with the URI and the cause.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// The files at any depth under a folder, sorted by URI; none if it is missing. In an object store, every key that
  /// starts with the prefix, so end it with a slash to mean a folder.
  std::vector<FileInfo> list(const std::string& prefix, const Job& job) const;
  /// Every file whose URI starts with `start`, which may end in the middle of a name. In any order.
  virtual std::vector<FileInfo> list_starting_with(const std::string& start, const Job& job) const = 0;
  /// Nothing if there is no such file, or if it is a folder.
  virtual std::optional<FileInfo> find(const std::string& uri, const Job& job) const = 0;
  /// `size`, where it is known from a listing, saves a request.
  virtual std::unique_ptr<ReadableFile> open(const std::string& uri, const Job& job,
                                             std::optional<std::uint64_t> size = {}) const = 0;
  /// Makes the folders that it needs, but no bucket. HTTP and HDFS are read-only.
  virtual std::unique_ptr<WritableFile> create(const std::string& uri, const Job& job) const = 0;
  /// A file that is gone already is no error.
  virtual void remove(const std::string& uri, const Job& job) const = 0;
};

/// The store of a path, or of a URI with the scheme file, s3 (s3a, s3n), gs, azure://CONTAINER,
/// azureStorage://ACCOUNT/CONTAINER, http, https, hdfs, webhdfs or swebhdfs. Throws BadRequest for another. Making
/// one for an object store takes milliseconds, so keep it.
std::shared_ptr<const FileSystem> file_system_for(const std::string& uri, const StoreOptions& options = {});

}  // namespace ovate
