#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/job.h"
#include "deep_storage/segment_sink.h"
#include "storage/store_options.h"

namespace ovate {

/// Where new segments go: a local folder, or s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or azure://CONTAINER/PREFIX.
///
///     DATASOURCE/START_END/UPLOAD/NUMBER/index/      in a folder
///     DATASOURCE/START_END/UPLOAD/NUMBER/index.zip   in an object store
///
/// This is Druid's layout, with the name of the upload where Druid has the version, which is not known yet.
class DeepStorage {
 public:
  /// Throws BadRequest for another scheme. Touches nothing.
  explicit DeepStorage(const std::string& uri, StoreOptions options = {});

  /// A folder's is its absolute path.
  const std::string& uri() const { return uri_; }
  /// Writes and removes a small file, so that a lack of reach or rights shows before the long work.
  void check_writable(const Job& job) const;

  /// A name for the segments of one task, which no other has.
  static std::string new_upload_name();
  /// Several sinks, in any processes, may share an upload.
  std::unique_ptr<SegmentSink> sink(const std::string& datasource, const std::string& upload, const Job& job) const;
  /// Removes whatever an upload has written, finished or not, except the files of `keep`.
  void remove_upload(const std::string& datasource, const std::string& upload, const Job& job,
                     std::span<const SegmentRecord> keep = {}) const;

 private:
  bool is_local() const { return uri_.starts_with('/'); }

  std::string uri_;
  StoreOptions options_;
};

/// Removes the files of segments, wherever their load specs point. Those that are gone already are no error.
void remove_segment_files(std::span<const SegmentRecord> segments, const Job& job, const StoreOptions& options = {});

}  // namespace ovate
