#pragma once

#include "segment/segment_reader.h"

namespace ovate {

/// Maps the files of a segment's directory into memory. It keeps no descriptor open.
std::vector<SegmentFile> map_segment_files(const std::string& directory);

}  // namespace ovate
