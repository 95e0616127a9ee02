#pragma once

#include <mutex>
#include <span>

#include "base/error.h"
#include "storage/local_file.h"

namespace ovate {

/// A temporary file that several threads fill. The system frees it however the process ends.
class SpillFile {
 public:
  explicit SpillFile(const std::string& folder) : file_(LocalFile::temporary(folder)) {}

  /// Returns the offset of the bytes.
  std::uint64_t append(std::span<const char> bytes) {
    const std::scoped_lock lock(mutex_);
    file_.append({bytes.data(), bytes.size()});
    return file_.size() - bytes.size();
  }

  void read(std::uint64_t offset, std::span<char> bytes) const {
    if (file_.read_at(offset, bytes).size() < bytes.size()) fail("a temporary file was cut short");
  }

 private:
  std::mutex mutex_;
  LocalFile file_;
};

}  // namespace ovate
