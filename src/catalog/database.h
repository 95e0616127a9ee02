#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/job.h"
#include "base/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace ovate {

/// One connection to a SQLite file, for one thread at a time. Each failure throws an Error with the file and the cause.
class Database {
 public:
  /// Cells are longs, strings or null.
  using Row = std::vector<Value>;

  /// Creates the file if need be, and falls back on reading where it may not write.
  explicit Database(std::string path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs one statement, whose `sql` must be a literal, and returns its rows.
  std::vector<Row> run(const char* sql, std::initializer_list<Value> parameters = {});
  /// Runs statements that take no parameters.
  void run_script(const char* sql);
  /// Rolls back whatever is open.
  void abandon() noexcept;

  /// A wait for another connection's lock ends when this job is cancelled.
  const Job* waiting_job = nullptr;

 private:
  [[noreturn]] void fail_with_cause() const;

  std::string path_;
  sqlite3* connection_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace ovate
