#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace ovate {

/// Hashes the names and bytes of a segment's files, which may be written by turns, or each by a thread of its own.
class SegmentChecksum {
 public:
  void add(const std::string& file_name, std::string_view bytes);

  std::int64_t bytes() const { return bytes_; }
  /// Such as "xxh3:9f0c5a1e7b3d2c48".
  std::string finish() const;

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<XXH3_state_s>> files_;
  std::int64_t bytes_ = 0;
};

}  // namespace ovate
