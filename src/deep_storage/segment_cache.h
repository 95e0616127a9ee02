#pragma once

#include <memory>
#include <string>

#include "base/job.h"
#include "storage/store_options.h"
#include "timeline/segment_record.h"

namespace ovate {

class SegmentReader;
class SegmentSink;

/// Opens stored segments by their load specs. A local folder is mapped as it is; a zip or an object is first unpacked
/// into temporary files. The most recently used stay open. Thread-safe.
class SegmentCache {
 public:
  explicit SegmentCache(std::string temp_dir = Resources::default_temp_dir(), StoreOptions options = {});
  ~SegmentCache();

  /// The reader stays whole even if the segment is killed afterwards. Throws Error, naming the segment, if it is
  /// missing or damaged. Not for tombstones.
  std::shared_ptr<const SegmentReader> open(const SegmentRecord& segment, const Job& job);
  /// The same, for a segment that is read once, as in an export: it is not kept, so its memory goes with the reader.
  std::shared_ptr<const SegmentReader> open_once(const SegmentRecord& segment, const Job& job);
  /// The same, for a folder, a zip or an object that no catalog knows.
  std::shared_ptr<const SegmentReader> open_location(const std::string& location, const Job& job);
  /// Writes a segment's files again, as a segment of `chunk`, and returns their load spec once they are durable.
  Value copy(const SegmentRecord& segment, Interval chunk, SegmentSink& sink, const Job& job);
  /// Checks a segment's files against its size and checksum, and decodes every value. Throws as `open` does.
  void verify(const SegmentRecord& segment, const Job& job);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
