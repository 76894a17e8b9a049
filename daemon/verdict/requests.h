// What `clear`, `pause`, `resume` and `expect-reboot` do to the state.
#ifndef DAEMON_VERDICT_REQUESTS_H_
#define DAEMON_VERDICT_REQUESTS_H_

#include "daemon/store/store.h"

namespace atomburn {

// The state's own spelling of a part, link or host. Throws a UsageError if it knows no such thing.
std::string KnownThing(const State& state, const std::string& name);

void CarryOut(const Request& request, State& state, double now);

}  // namespace atomburn

#endif  // DAEMON_VERDICT_REQUESTS_H_
