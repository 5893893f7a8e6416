#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace segue {

// One connection to an existing SQLite file. One thread at a time.
class Database {
 public:
  // Bytes are bound as a blob, and no bytes as NULL.
  using Value = std::variant<int64_t, std::optional<std::string_view>>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Integer(int column) const;
    std::string_view Bytes(int column) const;  // valid until the next row
    bool IsNull(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  absl::Status RunScript(const std::string& sql);
  // These take one statement as a literal, which is prepared once. `visit` says whether it wants another row.
  absl::Status Query(const char* sql, std::initializer_list<Value> values, absl::FunctionRef<bool(Row)> visit);
  absl::Status Run(const char* sql, std::initializer_list<Value> values = {});
  absl::StatusOr<int64_t> Integer(const char* sql, std::initializer_list<Value> values = {});
  // Commits if `body` succeeds, and otherwise rolls back.
  absl::Status Transact(absl::FunctionRef<absl::Status()> body);

 private:
  explicit Database(std::string path) : path_(std::move(path)) {}
  absl::Status Check(int code) const;

  std::string path_;
  sqlite3* connection_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace segue
