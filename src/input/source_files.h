#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/input_spec.h"
#include "storage/file_system.h"

namespace ovate {

/// What a spec may read. The default, for a person's own command, allows everything; a server narrows it.
struct SourcePolicy {
  /// If set, a local file must lie under one of these once links are resolved.
  std::optional<std::vector<std::string>> readable_folders;
  /// If set, the only hosts that a spec may fetch from or be redirected to, each as HOST, HOST:PORT or *.DOMAIN. An
  /// endpoint that comes from this process's environment needs no entry.
  std::optional<std::vector<std::string>> allowed_hosts;
  /// Whether a spec with no credentials may use this process's own.
  bool lend_credentials = true;
};

struct SourceFile {
  /// For messages and suffixes: a path, or a URI without secrets.
  std::string name;
  std::uint64_t size = 0;
  /// What `store` knows it by. May hold secrets.
  std::string uri;
  std::shared_ptr<const FileSystem> store;

  std::unique_ptr<ReadableFile> open(const Job& job) const { return store->open(uri, job, size); }
  /// Druid's value of __file_uri, __file_bucket or __file_path: a string or null.
  Value system_field(std::string_view field) const;
};

/// The files of a source: those named, in the given order, and those found, sorted by name. Of the latter, empty files,
/// markers and checksums (_SUCCESS, .part-0.crc) are left out. Throws Error if a named file is missing or if there are
/// none at all, and BadRequest for what the policy forbids.
std::vector<SourceFile> list_files(const FileSource& source, const SourcePolicy& policy, Job& job);

}  // namespace ovate
