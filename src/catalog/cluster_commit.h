#pragma once

#include "catalog/commit.h"
#include "cluster/task_actions.h"

namespace ovate {

/// ClusterCatalog::commit: lock, name the segments, publish in one action, read back, release.
Publication commit_to_cluster(DruidClient& druid, const CommitRequest& request, Job& job);

/// Those of a publication's segments that Druid has with these very files. Given an id that is taken, it silently keeps
/// the other segment.
std::vector<SegmentRecord> published_part(const Publication& publication, const TaskActions& actions, const Job& job);

/// Those of the segments that an append with this task id added.
std::vector<SegmentRecord> appended_by(const std::string& task_id, std::vector<SegmentRecord> segments);

}  // namespace ovate
