// The child process. It alone loads plugins and calls drivers, because bad hardware hangs them.
#ifndef DAEMON_WORKER_WORKER_H_
#define DAEMON_WORKER_WORKER_H_

#include "daemon/base/text.h"

namespace atomburn {

// `atomburn worker ARGUMENTS`: carries out the order in them.
[[noreturn]] void WorkerMain(const Strings& arguments);

}  // namespace atomburn

#endif  // DAEMON_WORKER_WORKER_H_
