#pragma once

#include "segment/segment_reader.h"
#include "storage/local_file.h"

namespace ovate {

/// The whole file, under a name. The bytes outlive `file`.
SegmentFile map_file(const LocalFile& file, std::string name);

}  // namespace ovate
