#pragma once

#include <memory>

#include "segment/segment_writer.h"
#include "timeline/segment_record.h"

namespace ovate {

/// One segment on its way into deep storage. Destroyed unfinished, it leaves nothing behind.
class SegmentUpload : public SegmentFiles {
 public:
  /// Ends the files, and returns a record with its datasource, interval, load spec, size and checksum.
  virtual SegmentRecord finish() = 0;
};

/// Takes the new segments of one task, each into a directory of its own. Thread-safe.
class SegmentSink {
 public:
  virtual ~SegmentSink() = default;
  virtual std::unique_ptr<SegmentUpload> begin(Interval chunk) = 0;
  /// Returns once every finished segment is durable. Until then they may still be on their way.
  virtual void flush() = 0;
};

}  // namespace ovate
