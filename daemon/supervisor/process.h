// A child process, in a session of its own, that cannot outlive us.
#ifndef DAEMON_SUPERVISOR_PROCESS_H_
#define DAEMON_SUPERVISOR_PROCESS_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "daemon/base/system.h"
#include "daemon/base/text.h"

namespace atomburn {

struct Command {
  Strings arguments;
  Strings default_environment;  // NAME=VALUE, for names that ours lacks.
};

class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Its stdout and stderr. They do not block, and Read closes them at their end.
  Descriptor& output() { return output_; }
  Descriptor& errors() { return errors_; }
  // Empty if there is nothing to read just now.
  static std::string Read(Descriptor& pipe);

  // Goes to all that it has started, too.
  void Signal(int signal) const;

  // Once it has ended: kills what it left behind, and says how it ended.
  std::optional<std::string> Reap();

 private:
  pid_t pid_ = 0;
  Descriptor output_, errors_;
};

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_PROCESS_H_
