#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace ovate {

class Database;
class HomeStore;

/// What the home remembers of a task. It holds no secrets.
struct TaskRecord {
  enum class State : std::uint8_t { Running, Success, Failed };

  std::string id;
  std::string type;
  std::string datasource;
  Instant created = 0;
  /// A task that waits its turn is Running too.
  State state = State::Running;
  /// -1 until it ends.
  std::int64_t duration_millis = -1;
  std::string error;

  /// Only Home::task fills these three.
  Value payload;
  Value report;
  std::string log;
};

/// Druid's word for it.
inline const char* status_code(TaskRecord::State state) {
  return state == TaskRecord::State::Running ? "RUNNING" : state == TaskRecord::State::Success ? "SUCCESS" : "FAILED";
}

/// One attempt to put segments into deep storage, recorded before its first file, so that its leftovers can be found.
struct UploadRecord {
  /// Part of the path of each of its segments.
  std::string name;
  std::string task_id;
  std::string datasource;
  /// The URI of the deep storage, and that of the cluster, if it publishes to one.
  std::string deep_storage;
  std::string cluster;
};

/// Which segments Home::mark changes: those that lie wholly within `interval`, narrowed by the rest.
struct SegmentSelection {
  Interval interval = kEternity;
  std::optional<std::vector<std::string>> ids;
  std::optional<std::vector<std::string>> versions;
};

/// ovate's folder: a SQLite catalog, and the records of tasks. Any number of threads and processes may share one.
/// Nothing is created until something is written.
///
/// A commit marks the segments that it hides entirely as unused, as Druid's Coordinator soon would. Their files stay
/// until a kill task removes them, so that the commit can be undone.
class Home final : public Catalog {
 public:
  explicit Home(const std::string& folder);
  ~Home() override;

  /// Absolute.
  const std::string& folder() const;

  std::vector<std::string> datasources() override;
  /// Cached until the datasource changes, so a server may ask for each query.
  std::shared_ptr<const Timeline> timeline(const std::string& datasource) override;
  std::vector<SegmentRecord> find(const std::string& datasource, const std::vector<std::string>& ids) override;
  Publication commit(const CommitRequest& request, Job& job) override;
  void undo(const Publication& publication, Job& job) override;
  std::vector<SegmentRecord> kill(const KillRequest& request, const RemoveFiles& remove_files, Job& job) override;

  /// Includes those with only unused segments.
  std::vector<std::string> all_datasources();
  std::vector<SegmentRecord> unused_segments(const std::string& datasource);
  /// What `kill` would remove now.
  std::vector<SegmentRecord> would_kill(const KillRequest& request);
  /// Returns how many segments changed. Unless it is named by id, a segment that would be overshadowed stays unused.
  std::size_t mark(const std::string& datasource, const SegmentSelection& selection, bool used);

  /// Records a task as running in this process. Throws BadRequest if its id is taken.
  void add_task(const TaskRecord& task);
  /// Stores its state, duration, error, report and log.
  void finish_task(const TaskRecord& task);
  /// A task whose process died shows as Failed, with that reason, or as Success if it had published.
  std::optional<TaskRecord> task(const std::string& id);
  /// Newest first.
  std::vector<TaskRecord> tasks();
  /// Drops the records of ended tasks, their rejects files and what undoing them needs.
  void forget_tasks(Instant created_before);
  /// Where a task keeps the rows that it skipped. The file exists only if there were any.
  std::string rejects_file(const std::string& task_id) const;

  /// `cluster` is empty for the home's own catalog, whose commits are recorded as they happen.
  void record_publication(const Publication& publication, const std::string& cluster);
  std::optional<Publication> publication(const std::string& task_id, const std::string& cluster);

  void add_upload(const UploadRecord& upload);
  void remove_upload(const std::string& name);
  void abandon_upload(const std::string& name);
  /// Those too whose process has ended.
  std::vector<UploadRecord> abandoned_uploads();
  /// Hands `remove_files` the segments that an interrupted kill forgot but did not remove.
  void finish_kills(const RemoveFiles& remove_files);

  /// SQLite's own check of the catalog's file: its complaints, if any.
  std::vector<std::string> check_integrity();

 private:
  struct CachedTimeline {
    std::int64_t revision = -1;
    std::shared_ptr<const Timeline> timeline;
  };

  /// In a write, call it before the first change, or the cache would keep a state that may be rolled back.
  std::shared_ptr<const Timeline> load_timeline(Database& database, const std::string& datasource);
  void store_publication(Database& database, const Publication& publication, const std::string& cluster);
  void remove_killed(std::span<const SegmentRecord> segments, std::span<const std::int64_t> numbers,
                     const RemoveFiles& remove_files);

  std::unique_ptr<HomeStore> store_;
  std::mutex timelines_mutex_;
  std::map<std::string, CachedTimeline> timelines_;
};

}  // namespace ovate
