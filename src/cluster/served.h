#pragma once

#include <string>
#include <vector>

#include "cluster/druid_client.h"
#include "timeline/segment_record.h"

namespace ovate {

/// A part of a segment that the Broker would query.
struct ServedPart {
  Interval interval;
  std::string version;
  std::int64_t partition = 0;
};

/// What the Broker has a server for within `interval`, by time.
std::vector<ServedPart> served_parts(DruidClient& druid, const std::string& datasource, Interval interval,
                                     const Job& job);

/// Has the Coordinator look at the datasource's segments now. A failure only delays that.
void nudge_coordinator(DruidClient& druid, const std::string& datasource, Interval interval, const Job& job);

/// Waits until the Broker serves all of `present`, or later versions, and none of `absent`. Throws Error after a
/// quarter of an hour, or once a segment is seen to have been dropped.
void await_broker(DruidClient& druid, std::vector<SegmentRecord> present, std::vector<SegmentRecord> absent, Job& job);

}  // namespace ovate
