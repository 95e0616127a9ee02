#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "catalog/database.h"

namespace ovate {

/// The files under a Home: its database, with the schema and the transactions, and a lock that tells which of its
/// writers still live. Thread-safe.
class HomeStore {
 public:
  using Work = std::function<void(Database&)>;

  explicit HomeStore(const std::string& folder);
  ~HomeStore();

  const std::string& folder() const { return folder_; }
  /// Runs `work` on one state of the database, or not at all if there is no database yet.
  void read(const Work& work);
  /// Runs `work` alone among all writers. Its changes are durable on return, and undone if it throws.
  void write(const Work& work, const Job* job = nullptr);

  /// Names this object among all that ever write to the home. Valid inside `write`.
  std::int64_t owner() const { return owner_; }
  static constexpr std::int64_t kNobody = -1;
  /// Whether the object of that name still exists, in any process.
  bool is_alive(std::int64_t owner) const;

  /// Paths inside the home are stored relative to it, so that it can be moved and copied.
  std::string relative(const std::string& path) const;
  std::string absolute(const std::string& stored) const;
  /// JSON to and from its stored text, with the paths of local load specs treated likewise.
  std::string encode(Value json) const;
  Value decode(const Value& stored) const;

 private:
  struct Connection {
    std::mutex mutex;
    std::unique_ptr<Database> database;
  };

  std::unique_ptr<Database> open_database() const;
  bool has_schema(Database& database) const;
  void claim_ownership();

  std::string folder_;
  std::int64_t owner_;
  int owner_lock_ = -1;
  /// Two, so that readers go on while a writer waits for another process.
  Connection reader_;
  Connection writer_;
};

}  // namespace ovate
