#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>

namespace ovate {

/// A temporary file with no name, so that the system frees it however the process ends. Thread-safe.
class SpillFile {
 public:
  explicit SpillFile(std::string folder);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  /// Returns the offset of the bytes.
  std::uint64_t append(std::span<const char> bytes);
  void read(std::uint64_t offset, std::span<char> bytes) const;

 private:
  std::string folder_;
  int descriptor_ = -1;
  std::atomic<std::uint64_t> size_{0};
};

}  // namespace ovate
