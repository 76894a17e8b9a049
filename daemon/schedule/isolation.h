// Narrows a finding among several parts to one part, link or host, by rerunning its case on other
// sites. A site counts as clean only after far more rounds than the fault needs to show.
#ifndef DAEMON_SCHEDULE_ISOLATION_H_
#define DAEMON_SCHEDULE_ISOLATION_H_

#include <functional>
#include <optional>
#include <vector>

#include "daemon/store/state.h"

namespace atomburn {

struct Probe {
  Site site;
  uint64_t rounds, failures;  // It ends at either.
};

using SiteTest = std::function<bool(const Site&)>;

// The oldest finding that is still to be isolated, and whose site can run now.
std::optional<size_t> NextToIsolate(const State& state, const SiteTest& can_run);

// The reruns that are still needed, in any order. `neighbours` are the sites that can run the case.
std::vector<Probe> PendingProbes(const Finding& finding, const std::vector<Site>& neighbours);

// `totals` and `incident` are what came of a probe.
void RecordProbe(Finding& finding, const Site& site, const Totals& totals, bool incident);

// Ends the isolation with what the trials so far show.
void Conclude(Finding& finding);

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_ISOLATION_H_
