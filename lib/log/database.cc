#include "log/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/status.h"
#include "log/scrubbing_vfs.h"

namespace segue {

int64_t Database::Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Database::Row::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

bool Database::Row::IsNull(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path) {
  std::unique_ptr<Database> database(new Database(path));
  RETURN_IF_ERROR(database->Check(sqlite3_open_v2(path.c_str(), &database->connection_,
                                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, ScrubbingVfs())));
  sqlite3_busy_timeout(database->connection_, 5000);
  return database;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

absl::Status Database::RunScript(const std::string& sql) {
  return Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Database::Query(const char* sql, std::initializer_list<Value> values, absl::FunctionRef<bool(Row)> visit) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) RETURN_IF_ERROR(Check(sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr)));
  int index = 0;
  for (const Value& value : values) {
    ++index;
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      sqlite3_bind_int64(statement, index, *integer);
    } else if (const auto& bytes = std::get<1>(value)) {
      sqlite3_bind_blob64(statement, index, bytes->empty() ? "" : bytes->data(), bytes->size(), SQLITE_STATIC);
    } else {
      sqlite3_bind_null(statement, index);
    }
  }
  int code = sqlite3_step(statement);
  while (code == SQLITE_ROW && visit(Row(statement))) code = sqlite3_step(statement);
  absl::Status status = Check(code);
  sqlite3_reset(statement);
  return status;
}

absl::Status Database::Run(const char* sql, std::initializer_list<Value> values) {
  return Query(sql, values, [](Row) { return true; });
}

absl::StatusOr<int64_t> Database::Integer(const char* sql, std::initializer_list<Value> values) {
  int64_t result = 0;
  RETURN_IF_ERROR(Query(sql, values, [&](Row row) {
    result = row.Integer(0);
    return false;
  }));
  return result;
}

absl::Status Database::Transact(absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Run("COMMIT");
  if (sqlite3_get_autocommit(connection_) == 0) Run("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Database::Check(int code) const {
  switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
      return absl::OkStatus();
    case SQLITE_FULL:
      return absl::ResourceExhaustedError(
          fmt::format("the disk that holds {} is full: free some space; nothing already accepted is lost", path_));
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::DataLossError(fmt::format("{} is damaged ({}): restore a backup", path_, sqlite3_errstr(code)));
    default:
      return absl::UnavailableError(fmt::format("{}: {}", path_, sqlite3_errmsg(connection_)));
  }
}

}  // namespace segue
