#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/job.h"
#include "catalog/commit.h"

namespace ovate {

/// Druid's kill task: the unused segments that lie wholly within `interval`.
struct KillRequest {
  std::string datasource;
  Interval interval;
  /// Absent takes every version.
  std::optional<std::vector<std::string>> versions;
  std::optional<std::int64_t> limit;
  /// Spares segments that became unused after this time.
  std::optional<Instant> unused_before;
  /// Marks the used segments within `interval` as unused first.
  bool mark_as_unused = false;
};

/// What is published, and the ways in which that changes in one step. Thread-safe.
class Catalog {
 public:
  using RemoveFiles = std::function<void(std::span<const SegmentRecord>)>;

  virtual ~Catalog() = default;

  /// Those with a used segment, sorted.
  virtual std::vector<std::string> datasources() = 0;
  /// The used segments as of one moment. Empty for an unknown datasource.
  virtual std::shared_ptr<const Timeline> timeline(const std::string& datasource) = 0;
  /// Those of the ids that the catalog knows, used or not.
  virtual std::vector<SegmentRecord> find(const std::string& datasource, const std::vector<std::string>& ids) = 0;

  /// Locks, applies resolve_commit, and publishes all of it or none. If it throws after `before_publish` was called,
  /// the outcome is unknown, and `find` tells.
  virtual Publication commit(const CommitRequest& request, Job& job) = 0;
  /// Returns once queries see a publication.
  virtual void await_served(const Publication& /*publication*/, Job& /*job*/) {}
  /// Locks, applies check_undo, marks the replaced segments as used and the added ones as unused.
  virtual void undo(const Publication& publication, Job& job) = 0;
  /// Forgets unused segments for good, and returns them. `remove_files` gets those whose files no other segment has.
  virtual std::vector<SegmentRecord> kill(const KillRequest& request, const RemoveFiles& remove_files, Job& job) = 0;
};

}  // namespace ovate
