#ifndef DAEMON_STORE_REPEAT_H_
#define DAEMON_STORE_REPEAT_H_

#include <string>

#include "daemon/store/state.h"

namespace atomburn {

// The shell command that runs the finding's case alone, from its seed. `config_file` is empty for a
// built-in schedule.
std::string RepeatCommand(const std::string& config_file, const Finding& finding);

}  // namespace atomburn

#endif  // DAEMON_STORE_REPEAT_H_
