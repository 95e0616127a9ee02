#include "catalog/database.h"

#include <sqlite3.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace ovate {
namespace {

int wait_for_lock(void* database, int attempts) {
  constexpr int kMaxSleepMillis = 10;
  constexpr int kPatienceMillis = 300'000;
  const Job* job = static_cast<Database*>(database)->waiting_job;
  if ((job != nullptr && job->is_cancelled()) || attempts > kPatienceMillis / kMaxSleepMillis) return 0;
  sqlite3_sleep(std::min(attempts + 1, kMaxSleepMillis));
  return 1;
}

int bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (value.is_null()) return sqlite3_bind_null(statement, index);
  if (value.is_bool()) return sqlite3_bind_int(statement, index, value.as_bool() ? 1 : 0);
  if (value.is_long()) return sqlite3_bind_int64(statement, index, value.as_long());
  const std::string& text = value.as_string();
  return sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

Value cell(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return sqlite3_column_int64(statement, column);
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  return std::string(text, sqlite3_column_bytes(statement, column));
}

}  // namespace

Database::Database(std::string path) : path_(std::move(path)) {
  constexpr int kFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(path_.c_str(), &connection_, kFlags, nullptr) != SQLITE_OK) {
    sqlite3_close(connection_);
    // SQLite's last attempt was to read, which says less than the attempt to create.
    fail("cannot open the catalog {}: its folder or the file itself may not be written or read", path_);
  }
  sqlite3_busy_handler(connection_, wait_for_lock, this);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

std::vector<Database::Row> Database::run(const char* sql, std::initializer_list<Value> parameters) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr) != SQLITE_OK) {
    fail_with_cause();
  }
  sqlite3_reset(statement);
  for (int index = 0; const Value& parameter : parameters) {
    if (bind(statement, ++index, parameter) != SQLITE_OK) fail_with_cause();
  }
  std::vector<Row> rows;
  for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) fail_with_cause();
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) row.push_back(cell(statement, column));
  }
  return rows;
}

void Database::run_script(const char* sql) {
  if (sqlite3_exec(connection_, sql, nullptr, nullptr, nullptr) != SQLITE_OK) fail_with_cause();
}

void Database::abandon() noexcept {
  for (const auto& [sql, statement] : statements_) sqlite3_reset(statement);
  if (sqlite3_get_autocommit(connection_) == 0) sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::fail_with_cause() const {
  const int status = sqlite3_errcode(connection_);
  if (status == SQLITE_BUSY && waiting_job != nullptr) waiting_job->check_cancelled();
  const int cause = status == SQLITE_IOERR || status == SQLITE_CANTOPEN ? sqlite3_system_errno(connection_) : 0;
  fail("cannot use the catalog {}: {}{}", path_, sqlite3_errmsg(connection_),
       cause == 0 ? "" : text(" ({})", std::strerror(cause)));
}

}  // namespace ovate
