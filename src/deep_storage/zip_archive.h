#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/job.h"
#include "deep_storage/map_file.h"

namespace ovate {

using NamedFiles = std::map<std::string, LocalFile>;

/// A temporary zip of the files. They are stored, not deflated, since a segment's columns are compressed already.
LocalFile zip_files(const NamedFiles& files, const Job& job);
/// The files of a zip, unpacked into temporary ones. Throws Error if they come to more than `max_bytes`.
std::vector<SegmentFile> unzip_files(const LocalFile& zip, std::uint64_t max_bytes, const std::string& temp_dir,
                                     const Job& job);

}  // namespace ovate
