#include "daemon/store/sqlite.h"

#include <sqlite3.h>

#include <stdexcept>
#include <vector>

namespace atomburn {

Sqlite::Sqlite(const std::string& file, bool create) : connection_(nullptr, sqlite3_close_v2) {
  sqlite3* raw = nullptr;
  const int code = sqlite3_open_v2(
      file.c_str(), &raw, SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(raw);
  Check(code);
  sqlite3_busy_timeout(raw, 2000);
  // With the log's files left in place, users who may not write can still read.
  int persist = 1;
  sqlite3_file_control(raw, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
}

void Sqlite::Check(int code) const {
  if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(connection_.get()));
}

void Sqlite::Run(const std::string& sql, std::initializer_list<std::string_view> parameters,
                 const std::function<void(Row)>& on_row) {
  if (!statements_.contains(sql)) {
    sqlite3_stmt* raw = nullptr;
    Check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &raw, nullptr));
    statements_.try_emplace(sql, raw, sqlite3_finalize);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> use(statements_.at(sql).get(),
                                                                  sqlite3_reset);
  int position = 0;
  for (const std::string_view text : parameters) {
    Check(sqlite3_bind_text(use.get(), ++position, text.data(), static_cast<int>(text.size()),
                            SQLITE_STATIC));
  }
  std::vector<std::string_view> row(sqlite3_column_count(use.get()));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(use.get())) == SQLITE_ROW) {
    for (int i = 0; i < std::ssize(row); ++i) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(use.get(), i));
      row[i] = {text, static_cast<size_t>(sqlite3_column_bytes(use.get(), i))};
    }
    if (on_row) on_row(row);
  }
  if (code != SQLITE_DONE) Check(code);
}

std::string Sqlite::Value(const std::string& sql,
                          std::initializer_list<std::string_view> parameters) {
  std::string value;
  Run(sql, parameters, [&](Row row) { value = row[0]; });
  return value;
}

void Sqlite::Transaction(const char* begin, const std::function<void()>& body) {
  Run(begin);
  try {
    body();
    Run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

bool Sqlite::HasMoved() {
  int moved = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

}  // namespace atomburn
