// An owning SQLite connection. Every failure throws, with SQLite's message.
#ifndef DAEMON_STORE_SQLITE_H_
#define DAEMON_STORE_SQLITE_H_

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace atomburn {

class Sqlite {
 public:
  using Row = std::span<const std::string_view>;

  Sqlite(const std::string& file, bool create);

  void Run(const std::string& sql, std::initializer_list<std::string_view> parameters = {},
           const std::function<void(Row)>& on_row = {});
  // The first column of the last row.
  std::string Value(const std::string& sql,
                    std::initializer_list<std::string_view> parameters = {});
  // Rolls back if `body` throws.
  void Transaction(const char* begin, const std::function<void()>& body);
  // Whether the file was removed or replaced, after which writes would go nowhere.
  bool HasMoved();

 private:
  void Check(int code) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace atomburn

#endif  // DAEMON_STORE_SQLITE_H_
