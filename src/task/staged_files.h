#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/file_system.h"
#include "task/staged_load.h"

namespace ovate {

/// The files of one load, in a folder of their own in a staging area. Thread-safe.
class StagedFiles {
 public:
  /// Throws BadRequest for a URI of no object store.
  StagedFiles(StagingArea area, const std::string& task_id);

  const std::string& folder() const { return folder_; }
  std::size_t count() const;

  std::unique_ptr<WritableFile> create(const Job& job);
  /// Druid's inputSource for exactly these files. It holds the area's keys.
  Value input_source() const;
  /// Druid may quote a task in its messages.
  std::string without_keys(std::string message) const;
  /// Even if the job is cancelled. A failure is a warning.
  void remove(const Job& job) const;

  /// Whoever writes a file counts its bytes here.
  std::atomic<std::uint64_t> bytes{0};

 private:
  StagingArea area_;
  std::string folder_;
  std::shared_ptr<const FileSystem> store_;
  mutable std::mutex mutex_;
  std::vector<std::string> uris_;
};

}  // namespace ovate
