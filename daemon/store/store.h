// The state, and the SQLite file that keeps it. One process owns a store; others may read it, and
// leave requests for the owner.
#ifndef DAEMON_STORE_STORE_H_
#define DAEMON_STORE_STORE_H_

#include <functional>
#include <optional>
#include <string>

#include "daemon/base/system.h"
#include "daemon/store/sqlite.h"
#include "daemon/store/state.h"

namespace atomburn {

struct Request {
  std::string action;  // clear, clear-drills, pause, resume or expect-reboot
  std::string part;
};

class Store {
 public:
  // Keeps nothing.
  Store() = default;

  // Owns the store in `folder`, which it creates if need be. Throws a UsageError if it is in use,
  // newer, another machine's or in RAM. One that cannot be read is left as it is, and reported in
  // State::store_problem.
  static Store Own(const std::string& folder, bool volatile_state);

  // A copy of the existing store in `folder`, which it owns if nobody else does and `to_change`.
  static Store Visit(const std::string& folder, bool to_change);

  State& state() { return state_; }
  // Whether another process owned the store when it was read.
  bool has_other_owner() const { return has_other_owner_; }

  // Hands each waiting request to `serve`. They stay in the file until the next commit.
  void TakeRequests(const std::function<void(const Request&)>& serve);

  // Writes what changed and syncs it. A failure goes to State::store_problem, and what was not
  // written waits for the next try.
  void Commit();

  // Leaves a request for the owner, and waits until it is carried out.
  void Submit(const Request& request);

 private:
  void Load();
  void Complain(const std::string& cause);

  std::string file_;
  Descriptor lock_;
  std::optional<Sqlite> database_;
  State state_;
  bool has_other_owner_ = false;
  std::string last_request_ = "0";
};

}  // namespace atomburn

#endif  // DAEMON_STORE_STORE_H_
