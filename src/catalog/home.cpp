#include "catalog/home.h"

#include <unordered_set>

#include "catalog/home_store.h"

namespace ovate {
namespace {

SegmentRecord decode_segment(const HomeStore& store, const Value& stored) {
  const Value json = store.decode(stored);
  return SegmentRecord::from_json(JsonReader(json));
}

std::vector<SegmentRecord> decode_segments(const HomeStore& store, const std::vector<Database::Row>& rows) {
  std::vector<SegmentRecord> segments;
  segments.reserve(rows.size());
  for (const Database::Row& row : rows) segments.push_back(decode_segment(store, row[0]));
  return segments;
}

std::vector<std::string> first_column(const std::vector<Database::Row>& rows) {
  std::vector<std::string> texts;
  for (const Database::Row& row : rows) texts.push_back(row[0].as_string());
  return texts;
}

/// Those that lie wholly within the interval, and were last marked no later than `marked_by`.
std::vector<SegmentRecord> select(const HomeStore& store, Database& database, const std::string& datasource,
                                  const SegmentSelection& selection, bool used, Instant marked_by = kMaxInstant) {
  std::vector<SegmentRecord> segments = decode_segments(
      store, database.run("SELECT record FROM segments WHERE datasource = ? AND used = ? AND chunk_start >= ? AND "
                          "chunk_end <= ? AND marked <= ? ORDER BY chunk_start, id",
                          {datasource, used, selection.interval.start, selection.interval.end, marked_by}));
  if (selection.ids) {
    const std::unordered_set<std::string> ids(selection.ids->begin(), selection.ids->end());
    std::erase_if(segments, [&](const SegmentRecord& segment) { return !ids.contains(segment.id()); });
  }
  if (selection.versions) {
    std::erase_if(segments,
                  [&](const auto& segment) { return std::ranges::count(*selection.versions, segment.version) == 0; });
  }
  return segments;
}

std::vector<SegmentRecord> find_segments(const HomeStore& store, Database& database, const std::string& datasource,
                                         const std::vector<std::string>& ids) {
  std::vector<SegmentRecord> found;
  for (const std::string& id : ids) {
    for (const auto& row :
         database.run("SELECT record FROM segments WHERE datasource = ? AND id = ?", {datasource, id})) {
      found.push_back(decode_segment(store, row[0]));
    }
  }
  return found;
}

void set_used(Database& database, const SegmentRecord& segment, bool used) {
  database.run("UPDATE segments SET used = ?, marked = ? WHERE datasource = ? AND id = ?",
               {used, now(), segment.datasource, segment.id()});
}

/// Makes every cached timeline of the datasource stale, and returns a version above all that it has.
std::string advance(Database& database, const std::string& datasource) {
  const auto rows = database.run(
      "INSERT INTO datasources VALUES(?1, 1, ?2) ON CONFLICT DO UPDATE SET revision = revision + 1, "
      "last_version = max(last_version + 1, ?2) RETURNING last_version",
      {datasource, now()});
  return format_instant(rows[0][0].as_long());
}

Timeline with_added(const Timeline& stored, std::span<const SegmentRecord> added) {
  std::vector<SegmentPtr> segments = stored.segments();
  for (const SegmentRecord& segment : added) segments.push_back(std::make_shared<const SegmentRecord>(segment));
  return Timeline(std::move(segments));
}

/// The unused segments whose partition numbers an append might run into.
std::vector<SegmentRecord> unused_near(const HomeStore& store, Database& database, const CommitRequest& request) {
  const std::vector<Interval> touched = request.touched_intervals();
  if (!request.append || touched.empty()) return {};
  return decode_segments(
      store, database.run(
                 "SELECT record FROM segments WHERE datasource = ? AND used = 0 AND chunk_start < ? AND chunk_end > ?",
                 {request.datasource, touched.back().end, touched.front().start}));
}

std::vector<SegmentRecord> select_killed(const HomeStore& store, Database& database, const KillRequest& request) {
  const SegmentSelection selection{.interval = request.interval, .versions = request.versions};
  const Instant marked_by = request.unused_before.value_or(kMaxInstant);
  std::vector<SegmentRecord> segments = select(store, database, request.datasource, selection, false, marked_by);
  if (request.mark_as_unused && now() <= marked_by) {
    std::ranges::move(select(store, database, request.datasource, selection, true), std::back_inserter(segments));
  }
  if (request.limit && std::ssize(segments) > *request.limit) segments.resize(*request.limit);
  return segments;
}

}  // namespace

Home::Home(const std::string& folder) : store_(std::make_unique<HomeStore>(folder)) {}

Home::~Home() = default;

const std::string& Home::folder() const { return store_->folder(); }

std::vector<std::string> Home::datasources() {
  std::vector<std::string> names;
  store_->read([&](Database& database) {
    names =
        first_column(database.run("SELECT name FROM datasources WHERE EXISTS(SELECT 1 FROM segments WHERE datasource = "
                                  "name AND used = 1) ORDER BY 1"));
  });
  return names;
}

std::vector<std::string> Home::all_datasources() {
  std::vector<std::string> names;
  store_->read([&](Database& database) {
    names = first_column(database.run(
        "SELECT name FROM datasources WHERE EXISTS(SELECT 1 FROM segments WHERE datasource = name) ORDER BY 1"));
  });
  return names;
}

std::shared_ptr<const Timeline> Home::load_timeline(Database& database, const std::string& datasource) {
  const auto revision = database.run("SELECT revision FROM datasources WHERE name = ?", {datasource});
  if (revision.empty()) return std::make_shared<const Timeline>();
  const std::scoped_lock lock(timelines_mutex_);
  CachedTimeline& cached = timelines_[datasource];
  if (cached.revision != revision[0][0].as_long()) {
    const auto rows = database.run("SELECT record FROM segments WHERE datasource = ? AND used = 1", {datasource});
    cached = {revision[0][0].as_long(), std::make_shared<const Timeline>(decode_segments(*store_, rows))};
  }
  return cached.timeline;
}

std::shared_ptr<const Timeline> Home::timeline(const std::string& datasource) {
  std::shared_ptr<const Timeline> timeline;
  store_->read([&](Database& database) { timeline = load_timeline(database, datasource); });
  return timeline ? timeline : std::make_shared<const Timeline>();
}

std::vector<SegmentRecord> Home::unused_segments(const std::string& datasource) {
  std::vector<SegmentRecord> segments;
  store_->read([&](Database& database) { segments = select(*store_, database, datasource, {}, false); });
  return segments;
}

std::vector<SegmentRecord> Home::find(const std::string& datasource, const std::vector<std::string>& ids) {
  std::vector<SegmentRecord> segments;
  store_->read([&](Database& database) { segments = find_segments(*store_, database, datasource, ids); });
  return segments;
}

Publication Home::commit(const CommitRequest& request, Job& job) {
  Publication publication;
  const auto publish = [&](Database& database) {
    const auto stored = load_timeline(database, request.datasource);
    const std::string version = advance(database, request.datasource);
    publication = resolve_commit(request, *stored, version, unused_near(*store_, database, request));
    for (const SegmentRecord& segment : publication.added) {
      job.check_cancelled();
      database.run("INSERT INTO segments VALUES(?, ?, ?, ?, 1, ?, ?)",
                   {segment.datasource, segment.id(), segment.interval.start, segment.interval.end, now(),
                    store_->encode(segment.to_json(true))});
    }
    if (!publication.replaced.empty()) {
      const Timeline published = with_added(*stored, publication.added);
      for (const SegmentPart& part : publication.replaced) {
        if (published.is_overshadowed(*part.segment)) set_used(database, *part.segment, false);
      }
      for (const SegmentRecord& segment : publication.added) {
        const auto lies_below = [&](const SegmentPtr& old) {
          return old->interval.overlaps(segment.interval) && !published.is_overshadowed(*old);
        };
        if (is_endless_tombstone(segment) && std::ranges::none_of(stored->segments(), lies_below))
          set_used(database, segment, false);
      }
    }
    store_publication(database, publication, "");
    database.run("DELETE FROM uploads WHERE name = ?", {request.finished_upload});
    job.check_cancelled();
  };
  store_->write(publish, &job);
  return publication;
}

void Home::undo(const Publication& publication, Job& job) {
  std::vector<std::string> replaced;
  for (const SegmentPart& part : publication.replaced) replaced.push_back(part.segment->id());
  const auto restore = [&](Database& database) {
    check_undo(publication, *load_timeline(database, publication.datasource),
               find_segments(*store_, database, publication.datasource, replaced));
    advance(database, publication.datasource);
    for (const SegmentPart& part : publication.replaced) set_used(database, *part.segment, true);
    for (const SegmentRecord& segment : publication.added) set_used(database, segment, false);
  };
  store_->write(restore, &job);
}

std::size_t Home::mark(const std::string& datasource, const SegmentSelection& selection, bool used) {
  std::vector<SegmentRecord> segments;
  store_->write([&](Database& database) {
    segments = select(*store_, database, datasource, selection, !used);
    if (used && !selection.ids) {
      const Timeline with_all = with_added(*load_timeline(database, datasource), segments);
      std::erase_if(segments, [&](const SegmentRecord& segment) { return with_all.is_overshadowed(segment); });
    }
    if (!segments.empty()) advance(database, datasource);
    for (const SegmentRecord& segment : segments) set_used(database, segment, used);
  });
  return segments.size();
}

std::vector<SegmentRecord> Home::kill(const KillRequest& request, const RemoveFiles& remove_files, Job& job) {
  const SegmentSelection selection{.interval = request.interval, .versions = request.versions};
  std::vector<SegmentRecord> segments;
  std::vector<std::int64_t> numbers;
  const auto forget = [&](Database& database) {
    segments = select_killed(*store_, database, request);
    if (request.mark_as_unused) {
      advance(database, request.datasource);
      for (const auto& used : select(*store_, database, request.datasource, selection, true))
        set_used(database, used, false);
    }
    for (const SegmentRecord& segment : segments) {
      job.check_cancelled();
      database.run("DELETE FROM segments WHERE datasource = ? AND id = ?", {segment.datasource, segment.id()});
      const auto rows = database.run("INSERT INTO killed VALUES(NULL, ?, ?) RETURNING number",
                                     {store_->encode(segment.to_json()), store_->owner()});
      numbers.push_back(rows[0][0].as_long());
    }
  };
  store_->write(forget, &job);
  remove_killed(segments, numbers, remove_files);
  return segments;
}

std::vector<SegmentRecord> Home::would_kill(const KillRequest& request) {
  std::vector<SegmentRecord> segments;
  store_->read([&](Database& database) { segments = select_killed(*store_, database, request); });
  return segments;
}

void Home::finish_kills(const RemoveFiles& remove_files) {
  std::vector<SegmentRecord> segments;
  std::vector<std::int64_t> numbers;
  store_->read([&](Database& database) {
    for (const auto& owner : database.run("SELECT DISTINCT owner FROM killed")) {
      if (store_->is_alive(owner[0].as_long())) continue;
      for (const auto& row : database.run("SELECT record, number FROM killed WHERE owner = ?", {owner[0]})) {
        segments.push_back(decode_segment(*store_, row[0]));
        numbers.push_back(row[1].as_long());
      }
    }
  });
  remove_killed(segments, numbers, remove_files);
}

void Home::remove_killed(std::span<const SegmentRecord> segments, std::span<const std::int64_t> numbers,
                         const RemoveFiles& remove_files) {
  if (segments.empty()) return;
  remove_files(segments);
  store_->write([&](Database& database) {
    for (const std::int64_t number : numbers) database.run("DELETE FROM killed WHERE number = ?", {number});
  });
}

std::vector<std::string> Home::check_integrity() {
  std::vector<std::string> complaints;
  store_->read([&](Database& database) { complaints = first_column(database.run("PRAGMA integrity_check")); });
  std::erase(complaints, "ok");
  return complaints;
}

}  // namespace ovate
