// A run's progress on stderr: one live line on a terminal, and now and then a plain one elsewhere.
#ifndef DAEMON_CLI_PROGRESS_H_
#define DAEMON_CLI_PROGRESS_H_

#include "daemon/store/state.h"

namespace atomburn {

// Logs to stderr, in a way that does not run into the live line.
void SetUpLogging();

class Progress {
 public:
  Progress();
  ~Progress();

  // Does nothing if it is too soon after the last.
  void Show(const State& state, double seconds_left);

 private:
  double began_, last_time_;
  uint64_t last_operations_ = 0;
  bool shown_ = false;
};

}  // namespace atomburn

#endif  // DAEMON_CLI_PROGRESS_H_
