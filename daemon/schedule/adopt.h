// Enters a plan into the state, which keeps all that it knew.
#ifndef DAEMON_SCHEDULE_ADOPT_H_
#define DAEMON_SCHEDULE_ADOPT_H_

#include <vector>

#include "daemon/schedule/plan.h"

namespace atomburn {

// Takes the plan's sites, and returns their names. Notices parts and links that are gone, and
// parts that were replaced. Unanswered cases get one more try.
std::vector<Site> AdoptPlan(State& state, Plan& plan);

std::vector<Site> AdoptSites(State& state, Sites sites);

// A finite run must reach every case itself, whatever earlier ones did.
void ForgetPasses(State& state);

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_ADOPT_H_
