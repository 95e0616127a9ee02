#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/strings.h"
#include "timeline/segment_record.h"

namespace ovate {

/// Druid's load spec for a segment at a path or a store's URI, and the other way round.
Value load_spec_of(const std::string& location);
/// Throws Error for a kind of deep storage that ovate cannot reach.
std::string location_of(const SegmentRecord& segment);

/// Gives the segments of one sink their directories. Thread-safe.
class UploadLayout {
 public:
  UploadLayout(std::string root, std::string datasource, std::string upload)
      : root(std::move(root)), datasource(std::move(datasource)), upload(std::move(upload)) {}

  const std::string root;
  const std::string datasource;
  const std::string upload;

  /// ROOT/DATASOURCE/START_END/UPLOAD/NUMBER, never the same twice.
  std::string new_directory(Interval chunk);

 private:
  const std::string sink_name_ = random_hex(10);
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace ovate
