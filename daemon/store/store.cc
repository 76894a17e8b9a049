#include "daemon/store/store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include <filesystem>
#include <thread>

#include "daemon/store/history.h"
#include "daemon/store/records.h"

namespace atomburn {
namespace {

namespace fs = std::filesystem;

constexpr char kFileName[] = "state.db";

std::string ThisMachine() { return FirstLineOf("/etc/machine-id"); }
std::string ThisBoot() { return FirstLineOf("/proc/sys/kernel/random/boot_id"); }

bool Eventually(double seconds, const std::function<bool()>& condition) {
  const double deadline = SteadySeconds() + seconds;
  while (!condition()) {
    if (SteadySeconds() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

// Empty if another process holds the folder.
Descriptor Lock(const std::string& folder, int kind, double patience) {
  Descriptor lock(CheckCall(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), folder));
  const bool held = Eventually(patience, [&] { return flock(lock.get(), kind | LOCK_NB) == 0; });
  return held ? std::move(lock) : Descriptor();
}

bool IsInRam(const Descriptor& folder) {
  struct statfs filesystem{};
  CheckCall(fstatfs(folder.get(), &filesystem), "fstatfs");
  return filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC;
}

// Under another name first, so that a file without tables can only be a damaged one.
void Create(const std::string& file, const Descriptor& folder) {
  const std::string draft = file + ".new";
  for (const std::string& stale : {draft, draft + "-journal"}) fs::remove(stale);
  if (fs::exists(file + "-wal") && !fs::is_empty(file + "-wal")) {
    throw std::runtime_error("it is gone, but its log is still there");
  }
  {
    Sqlite database(draft, true);
    database.Transaction("BEGIN", [&] {
      database.Run(
          "CREATE TABLE records (kind TEXT, key TEXT, body TEXT, PRIMARY KEY (kind, key))");
      database.Run("CREATE TABLE requests (id INTEGER PRIMARY KEY AUTOINCREMENT, action, part)");
      database.Run(fmt::format("PRAGMA user_version = {}", kSchemaVersion));
    });
  }
  fs::rename(draft, file);
  CheckCall(fsync(folder.get()), "fsync");
}

}  // namespace

Store Store::Own(const std::string& folder, bool volatile_state) {
  Store store;
  store.file_ = fs::path(folder) / kFileName;
  try {
    fs::create_directories(folder);
    store.lock_ = Lock(folder, LOCK_EX, 1);
  } catch (const std::system_error& error) {
    throw UsageError(fmt::format("cannot keep state in {}: {}; choose a folder with --state-dir",
                                 folder, error.code().message()));
  }
  if (!store.lock_) throw UsageError(fmt::format("another atomburn is using {}", folder));
  if (!volatile_state && IsInRam(store.lock_)) {
    throw UsageError(
        fmt::format("{} is in RAM, where a reboot would erase what was found; choose "
                    "a folder on disk, or set `volatile_state: true`",
                    folder));
  }
  try {
    if (!fs::exists(store.file_)) Create(store.file_, store.lock_);
    store.Load();
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    store.database_.reset();
    store.state_ = {};
    store.Complain(fmt::format("{}. It is left as it is: repair it or move it away, and restart",
                               error.what()));
  }
  Overview& overview = store.state_.overview;
  if (!overview.machine.empty() && overview.machine != ThisMachine()) {
    throw UsageError(fmt::format("{} belongs to another machine, {} (id {}); move it away",
                                 store.file_, overview.host, overview.machine));
  }
  overview.machine = ThisMachine();
  RecordInterruptions(store.state_, ThisBoot());
  return store;
}

Store Store::Visit(const std::string& folder, bool to_change) {
  Store store;
  store.file_ = fs::path(folder) / kFileName;
  try {
    if (!fs::exists(store.file_)) throw std::runtime_error("there is none; is --state-dir right?");
    store.lock_ = to_change ? Lock(folder, LOCK_EX, 0.3) : Lock(folder, LOCK_SH, 0);
    store.has_other_owner_ = !store.lock_;
    if (!to_change) store.lock_ = Descriptor();
    store.Load();
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("cannot read the store {}: {}", store.file_, error.what()));
  }
  if (!store.has_other_owner_) RecordInterruptions(store.state_, ThisBoot());
  return store;
}

void Store::Load() {
  Sqlite& database = database_.emplace(file_, false);
  const int version = std::stoi(database.Value("PRAGMA user_version"));
  if (version > kSchemaVersion) {
    throw UsageError(fmt::format("{} has schema version {}, newer than this atomburn's {}; upgrade",
                                 file_, version, kSchemaVersion));
  }
  if (version != kSchemaVersion) throw std::runtime_error("it is empty, or not atomburn's");
  database.Run("PRAGMA synchronous = FULL");
  database.Transaction("BEGIN", [&] {
    const std::string damage = lock_ ? database.Value("PRAGMA quick_check(1)") : "ok";
    if (damage != "ok") throw std::runtime_error("it is damaged: " + Printable(damage));
    database.Run("SELECT kind, key, body FROM records ORDER BY kind, key", {},
                 [&](Sqlite::Row row) { TakeRecord(state_, row[0], row[1], row[2]); });
  });
}

void Store::TakeRequests(const std::function<void(const Request&)>& serve) {
  if (!database_) return;
  try {
    database_->Run("SELECT id, action, part FROM requests WHERE id > ? ORDER BY id",
                   {std::string(last_request_)}, [&](Sqlite::Row row) {
                     last_request_ = row[0];
                     serve({std::string(row[1]), std::string(row[2])});
                   });
  } catch (const std::exception& error) {
    Complain(error.what());
  }
}

void Store::Commit() {
  if (!database_) return;
  try {
    if (database_->HasMoved()) throw std::runtime_error("it was removed or replaced; restart");
    database_->Run("PRAGMA journal_mode = WAL");
    database_->Transaction("BEGIN IMMEDIATE", [&] {
      PutDirtyRecords(state_, [&](const char* kind, const std::string& key,
                                  const std::string& body) {
        database_->Run(
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
            {kind, key, body});
      });
      database_->Run("DELETE FROM requests WHERE id <= ?", {last_request_});
    });
  } catch (const std::exception& error) {
    return Complain(error.what());
  }
  MarkClean(state_);
  if (!std::exchange(state_.store_problem, "").empty()) spdlog::info("the store works again");
}

void Store::Complain(const std::string& cause) {
  const std::string problem = fmt::format("results are not being saved to {}: {}", file_, cause);
  if (std::exchange(state_.store_problem, problem) != problem) spdlog::critical("{}", problem);
}

void Store::Submit(const Request& request) {
  const std::string id =
      database_->Value("INSERT INTO requests (action, part) VALUES (?, ?) RETURNING id",
                       {request.action, request.part});
  const auto served = [&] {
    return database_->Value("SELECT id FROM requests WHERE id = ?", {id}).empty();
  };
  if (!Eventually(30, served)) {
    throw std::runtime_error("the daemon does not answer; it will act on this when it next can");
  }
}

}  // namespace atomburn
