// How a worker is started: by itself, or as ranks under mpiexec.
#ifndef DAEMON_SUPERVISOR_LAUNCH_H_
#define DAEMON_SUPERVISOR_LAUNCH_H_

#include "daemon/supervisor/process.h"
#include "daemon/worker/protocol.h"

namespace atomburn {

Command CommandFor(const Order& order);

// The rank whose death a line of mpiexec's reports, if it does.
std::optional<uint32_t> DeadRankIn(std::string_view line, const Order& order);

// Whether a line is part of the call trace that mpiexec prints after the cause of a failure.
bool IsLaunchersTrace(std::string_view line);

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_LAUNCH_H_
