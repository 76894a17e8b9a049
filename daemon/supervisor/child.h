// One worker, from its start to its end, with a deadline on every wait.
#ifndef DAEMON_SUPERVISOR_CHILD_H_
#define DAEMON_SUPERVISOR_CHILD_H_

#include <poll.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/state.h"
#include "daemon/supervisor/process.h"
#include "daemon/worker/protocol.h"

namespace atomburn {

struct Ending {
  std::optional<Trouble> trouble;  // Empty if it finished, or we stopped it.
  bool stopped = false;
  bool blameless = false;
  std::string message;
  std::string log;              // The end of what it printed.
  std::vector<uint32_t> ranks;  // Those that died or fell silent, if that is known.
  size_t index = 0;  // The case that it was in, though it may have gone on before it was ended.
};

struct Listener {
  std::function<void(const Message&)> on_message;
  std::function<void(const Ending&)> on_end;  // Called once, in bounded time.
  std::function<void()> on_gone;              // Then this, when the process is really gone.
};

class Child {
 public:
  // It waits until Launch, and its time runs from then.
  Child(Order order, Listener listener);

  void Launch();
  // Ends it with no incident: SIGTERM now, and SIGKILL after `grace` seconds.
  void Stop(double grace);
  // Kills it, and makes no more calls.
  void Abandon();
  // The same, but first calls on_end, if that is still due.
  void GiveUp();
  // Whether it has been quiet for so long that it may be hung.
  bool IsSilent() const;
  // The hosts at which its launcher may still be logging in.
  Strings PendingLogins() const;

  void AddDescriptors(std::vector<pollfd>& descriptors);
  // Reads what it wrote, notes its exit, and acts on its deadlines.
  void Tend(bool readable, bool may_have_exited);

  const Strings& hosts() const { return order_.hosts; }
  bool is_waiting() const { return phase_ == kWaiting && !settled_; }
  bool is_survey() const { return order_.task <= Order::kDescribe; }
  bool ended() const { return ended_; }
  bool gone() const { return gone_; }

 private:
  bool ReadSome();
  void TakeLines(std::string& buffer, bool tagged);
  void TakeLine(std::string_view line, bool tagged);
  void TakeMessage(const Message& message);
  void Fail(Trouble trouble, std::string message);
  void Terminate(double grace);
  void NoteSilence(double now);
  void NoteExit(const std::string& how);
  void End();

  Order order_;
  Listener listener_;
  std::optional<Process> process_;
  std::string output_, errors_;  // Unfinished lines.
  Ending ending_;
  std::vector<double> last_heard_;  // By rank.
  double launched_ = 0, last_news_ = 0, deadline_ = 0;
  enum { kWaiting, kWorking, kTerminated, kKilled } phase_ = kWaiting;
  bool settled_ = false;  // How it ends is decided.
  bool ended_ = false, gone_ = false;
};

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_CHILD_H_
