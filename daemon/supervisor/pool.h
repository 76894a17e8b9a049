// All workers, and the one place where the supervisor waits.
#ifndef DAEMON_SUPERVISOR_POOL_H_
#define DAEMON_SUPERVISOR_POOL_H_

#include <list>
#include <memory>

#include "daemon/supervisor/child.h"

namespace atomburn {

class Pool {
 public:
  // Takes over SIGTERM, SIGINT, SIGHUP and SIGCHLD, so it must exist before any other thread.
  Pool();

  // One with hosts is launched by a later Poll, when they have room for another login.
  std::shared_ptr<Child> Start(Order order, Listener listener);

  // Waits for news for at most `seconds`, and calls the listeners.
  void Poll(double seconds);

  bool stop_requested() const { return stop_requested_; }
  // Whether a SIGHUP has come since the last call.
  bool TakeHangUp() { return std::exchange(hang_up_, false); }

 private:
  void LaunchWaiting();

  Descriptor signals_;
  std::list<std::shared_ptr<Child>> children_;
  bool stop_requested_ = false, hang_up_ = false;
};

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_POOL_H_
