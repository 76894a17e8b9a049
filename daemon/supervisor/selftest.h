// Plants every fault in every case of a plan, and counts which are caught.
#ifndef DAEMON_SUPERVISOR_SELFTEST_H_
#define DAEMON_SUPERVISOR_SELFTEST_H_

#include <map>
#include <string>

#include "daemon/supervisor/surveyor.h"

namespace atomburn {

struct Score {
  uint64_t caught = 0, missed = 0;
  uint64_t blind = 0;  // Missed in a known blind spot.
};

struct Selftest {
  // By workload and operation, then by fault.
  std::map<std::pair<std::string, std::string>, std::map<AtomburnFault, Score>> rows;
  std::map<std::string, std::string> skipped;  // Why each of these workloads cannot run here.
  Strings misses;
  Strings alarms;    // In rounds with no fault.
  Strings problems;  // What kept it from trying.
};

// Plays `rounds` rounds of each fault in each case, on the first site that can run the case.
Selftest RunSelftest(Surveyor& surveyor, const Plan& plan, uint64_t seed, uint64_t rounds);

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_SELFTEST_H_
