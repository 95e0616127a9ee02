#pragma once

#include <memory>

#include "base/job.h"
#include "deep_storage/layout.h"
#include "deep_storage/segment_sink.h"
#include "storage/file_system.h"

namespace ovate {

/// Writes each segment's files straight into their folder, and syncs them while later ones are encoded.
std::unique_ptr<SegmentSink> folder_sink(std::unique_ptr<UploadLayout> layout, const Job& job);

/// Gathers each segment in temporary files, and zips and uploads it while later ones are encoded.
std::unique_ptr<SegmentSink> store_sink(std::unique_ptr<UploadLayout> layout, std::shared_ptr<const FileSystem> store,
                                        const Job& job);

}  // namespace ovate
