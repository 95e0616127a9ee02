// What a Home remembers of tasks: their records, publications and uploads.

#include <unistd.h>

#include "base/json.h"
#include "catalog/home.h"
#include "catalog/home_store.h"

namespace ovate {
namespace {

using State = TaskRecord::State;

/// From the columns id, type, datasource, created, state, duration, error and owner.
TaskRecord read_task(const HomeStore& store, Database& database, const Database::Row& row) {
  TaskRecord task{.id = row[0].as_string(),
                  .type = row[1].as_string(),
                  .datasource = row[2].as_string(),
                  .created = row[3].as_long(),
                  .state = static_cast<State>(row[4].as_long()),
                  .duration_millis = row[5].as_long(),
                  .error = row[6].as_string()};
  if (task.state != State::Running || store.is_alive(row[7].as_long())) return task;
  const auto publication = database.run("SELECT cluster FROM publications WHERE task = ?", {task.id});
  task.duration_millis = 0;
  task.state = State::Failed;
  if (publication.empty()) {
    task.error = "the task was cut off: its process ended before it did. It published nothing";
  } else if (publication[0][0] == "") {
    task.state = State::Success;
  } else {
    task.error = "the task was cut off while it was publishing. The cluster has all of its segments or none";
  }
  return task;
}

}  // namespace

void Home::add_task(const TaskRecord& task) {
  store_->write([&](Database& database) {
    const auto added = database.run(
        "INSERT INTO tasks VALUES(?, ?, ?, ?, ?, 0, -1, '', ?, 'null', '') ON CONFLICT DO NOTHING RETURNING id",
        {task.id, task.type, task.datasource, task.created, store_->owner(), to_json(task.payload)});
    if (added.empty()) refuse("Task[{}] already exists", task.id);
  });
}

void Home::finish_task(const TaskRecord& task) {
  store_->write([&](Database& database) {
    database.run(
        "UPDATE tasks SET state = ?, duration = ?, error = ?, report = ?, log = ? WHERE id = ?",
        {static_cast<int>(task.state), task.duration_millis, task.error, to_json(task.report), task.log, task.id});
  });
}

std::optional<TaskRecord> Home::task(const std::string& id) {
  std::optional<TaskRecord> task;
  store_->read([&](Database& database) {
    for (const auto& row : database.run("SELECT id, type, datasource, created, state, duration, error, owner, payload, "
                                        "report, log FROM tasks WHERE id = ?",
                                        {id})) {
      task = read_task(*store_, database, row);
      task->payload = parse_json(row[8].as_string());
      task->report = parse_json(row[9].as_string());
      task->log = row[10].as_string();
    }
  });
  return task;
}

std::vector<TaskRecord> Home::tasks() {
  std::vector<TaskRecord> tasks;
  store_->read([&](Database& database) {
    for (const auto& row : database.run(
             "SELECT id, type, datasource, created, state, duration, error, owner FROM tasks ORDER BY rowid DESC")) {
      tasks.push_back(read_task(*store_, database, row));
    }
  });
  return tasks;
}

void Home::forget_tasks(Instant created_before) {
  std::vector<TaskRecord> old = tasks();
  std::erase_if(old, [&](const auto& task) { return task.created >= created_before || task.state == State::Running; });
  if (old.empty()) return;
  store_->write([&](Database& database) {
    for (const TaskRecord& task : old) {
      // Its publication tells which of an upload's files must stay.
      if (!database.run("SELECT 1 FROM uploads WHERE task = ?", {task.id}).empty()) continue;
      database.run("DELETE FROM tasks WHERE id = ?", {task.id});
      database.run("DELETE FROM publications WHERE task = ?", {task.id});
      unlink(rejects_file(task.id).c_str());
    }
  });
}

std::string Home::rejects_file(const std::string& task_id) const {
  // A file's name is limited, and generated ids differ at their ends.
  constexpr std::size_t kMaxNameBytes = 240;
  std::string name = task_id.substr(task_id.size() - std::min(task_id.size(), kMaxNameBytes));
  std::ranges::replace(name, '/', '_');
  return text("{}/rejects/{}.jsonl", folder(), name);
}

void Home::store_publication(Database& database, const Publication& publication, const std::string& cluster) {
  database.run("INSERT OR REPLACE INTO publications VALUES(?, ?, ?)",
               {publication.task_id, cluster, store_->encode(publication.to_json())});
}

void Home::record_publication(const Publication& publication, const std::string& cluster) {
  store_->write([&](Database& database) { store_publication(database, publication, cluster); });
}

std::optional<Publication> Home::publication(const std::string& task_id, const std::string& cluster) {
  std::optional<Publication> publication;
  store_->read([&](Database& database) {
    for (const auto& row :
         database.run("SELECT publication FROM publications WHERE task = ? AND cluster = ?", {task_id, cluster})) {
      const Value json = store_->decode(row[0]);
      publication = Publication::from_json(JsonReader(json));
    }
  });
  return publication;
}

void Home::add_upload(const UploadRecord& upload) {
  store_->write([&](Database& database) {
    database.run("INSERT INTO uploads VALUES(?, ?, ?, ?, ?, ?)",
                 {upload.name, upload.task_id, upload.datasource, store_->relative(upload.deep_storage), upload.cluster,
                  store_->owner()});
  });
}

void Home::remove_upload(const std::string& name) {
  store_->write([&](Database& database) { database.run("DELETE FROM uploads WHERE name = ?", {name}); });
}

void Home::abandon_upload(const std::string& name) {
  store_->write([&](Database& database) {
    database.run("UPDATE uploads SET owner = ? WHERE name = ?", {HomeStore::kNobody, name});
  });
}

std::vector<UploadRecord> Home::abandoned_uploads() {
  std::vector<UploadRecord> uploads;
  store_->read([&](Database& database) {
    for (const auto& row : database.run("SELECT * FROM uploads")) {
      if (store_->is_alive(row[5].as_long())) continue;
      uploads.push_back({row[0].as_string(), row[1].as_string(), row[2].as_string(),
                         store_->absolute(row[3].as_string()), row[4].as_string()});
    }
  });
  return uploads;
}

}  // namespace ovate
