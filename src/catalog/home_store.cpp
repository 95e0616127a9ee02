#include "catalog/home_store.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "base/version.h"
#include "storage/local_folders.h"

namespace ovate {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr const char* kCatalogFile = "/catalog.db";
constexpr const char* kOwnersFile = "/owners.lock";

constexpr const char* kSchema = R"(
  PRAGMA user_version = 1;
  -- revision counts the changes to its segments; last_version is the highest version given out, as an instant.
  CREATE TABLE datasources(name TEXT PRIMARY KEY, revision INTEGER NOT NULL, last_version INTEGER NOT NULL);
  CREATE TABLE segments(datasource TEXT, id TEXT, chunk_start INTEGER NOT NULL, chunk_end INTEGER NOT NULL,
                        used INTEGER NOT NULL, marked INTEGER NOT NULL, record TEXT NOT NULL,
                        PRIMARY KEY(datasource, id));
  CREATE INDEX segments_by_use ON segments(datasource, used, chunk_start);
  -- Segments that a kill has forgotten, until their files are gone.
  CREATE TABLE killed(number INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL, owner INTEGER NOT NULL);
  CREATE TABLE tasks(id TEXT PRIMARY KEY, type TEXT, datasource TEXT, created INTEGER, owner INTEGER, state INTEGER,
                     duration INTEGER, error TEXT, payload TEXT, report TEXT, log TEXT);
  CREATE TABLE publications(task TEXT PRIMARY KEY, cluster TEXT, publication TEXT);
  CREATE TABLE uploads(name TEXT PRIMARY KEY, task TEXT, datasource TEXT, deep_storage TEXT, cluster TEXT,
                       owner INTEGER);
)";

void transact(Database& database, const char* begin, const HomeStore::Work& work) {
  try {
    database.run(begin);
    work(database);
    database.run("COMMIT");
  } catch (...) {
    database.abandon();
    throw;
  }
}

/// Each owner locks one byte of an empty file. The system lets go of it when the process ends, however that happens.
struct flock byte_lock(std::int64_t owner) {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  lock.l_start = owner;
  lock.l_len = 1;
  return lock;
}

void change_local_paths(Value& json, const std::function<std::string(const std::string&)>& change) {
  if (Value* load_spec = json.find("loadSpec")) {
    if ((*load_spec)["type"] == "local") load_spec->set("path", change((*load_spec)["path"].as_string()));
  } else if (json.is_object()) {
    for (auto& [key, member] : json.as_object()) change_local_paths(member, change);
  } else if (json.is_array()) {
    for (Value& item : json.as_array()) change_local_paths(item, change);
  }
}

}  // namespace

HomeStore::HomeStore(const std::string& folder)
    : folder_(canonical_path(folder)), owner_(std::stoll(random_hex(15), nullptr, 16)) {}

HomeStore::~HomeStore() {
  if (owner_lock_ >= 0) close(owner_lock_);
}

std::unique_ptr<Database> HomeStore::open_database() const {
  auto database = std::make_unique<Database>(folder_ + kCatalogFile);
  // Unlike a write-ahead log, a rollback journal lets a home be read on a full or read-only disk.
  database->run_script("PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 1000000; PRAGMA synchronous = FULL");
  return database;
}

bool HomeStore::has_schema(Database& database) const {
  const std::int64_t format = database.run("PRAGMA user_version")[0][0].as_long();
  if (format > kFormatVersion) {
    fail("the catalog {}{} has format version {}, and ovate {} reads up to {}. Use a newer ovate", folder_,
         kCatalogFile, format, version(), kFormatVersion);
  }
  return format != 0;
}

void HomeStore::read(const Work& work) {
  const std::scoped_lock lock(reader_.mutex);
  if (!reader_.database) {
    if (access((folder_ + kCatalogFile).c_str(), F_OK) != 0) {
      if (errno == ENOENT) return;
      fail_with_errno("open", folder_ + kCatalogFile);
    }
    reader_.database = open_database();
  }
  transact(*reader_.database, "BEGIN", [&](Database& database) {
    if (has_schema(database)) work(database);
  });
}

void HomeStore::write(const Work& work, const Job* job) {
  const std::scoped_lock lock(writer_.mutex);
  if (owner_lock_ < 0) claim_ownership();
  if (!writer_.database) writer_.database = open_database();
  writer_.database->waiting_job = job;
  transact(*writer_.database, "BEGIN IMMEDIATE", [&](Database& database) {
    if (!has_schema(database)) database.run_script(kSchema);
    work(database);
  });
}

void HomeStore::claim_ownership() {
  make_durable_folder(folder_);
  const std::string path = folder_ + kOwnersFile;
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) fail_with_errno("write", path);
  if (struct flock lock = byte_lock(owner_); fcntl(file, F_OFD_SETLK, &lock) != 0) {
    close(file);
    fail_with_errno("lock", path);
  }
  owner_lock_ = file;
}

bool HomeStore::is_alive(std::int64_t owner) const {
  if (owner == kNobody) return false;
  const int file = open((folder_ + kOwnersFile).c_str(), O_RDONLY | O_CLOEXEC);
  // In doubt it lives, so that its files are left alone.
  if (file < 0) return errno != ENOENT;
  struct flock lock = byte_lock(owner);
  const bool alive = fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
  close(file);
  return alive;
}

std::string HomeStore::relative(const std::string& path) const {
  return path.starts_with(folder_ + "/") ? "." + path.substr(folder_.size()) : path;
}

std::string HomeStore::absolute(const std::string& stored) const {
  return stored.starts_with("./") ? folder_ + stored.substr(1) : stored;
}

std::string HomeStore::encode(Value json) const {
  change_local_paths(json, [&](const std::string& path) { return relative(path); });
  return to_json(json);
}

Value HomeStore::decode(const Value& stored) const {
  Value json = parse_json(stored.as_string());
  change_local_paths(json, [&](const std::string& path) { return absolute(path); });
  return json;
}

}  // namespace ovate
