// The one place that decides whether a machine has passed.
#ifndef DAEMON_VERDICT_VERDICT_H_
#define DAEMON_VERDICT_VERDICT_H_

#include <array>
#include <map>
#include <set>
#include <string>

#include "daemon/store/state.h"
#include "daemon/verdict/blame.h"

namespace atomburn {

enum class Verdict : uint8_t { kRunning, kPass, kFail, kIncomplete };
inline constexpr std::array kVerdictNames = {"running", "pass", "fail", "incomplete"};
inline const char* Name(Verdict verdict) { return kVerdictNames.at(Index(verdict)); }

struct Judgement {
  Verdict verdict = Verdict::kRunning;
  Strings reasons;              // All that stands in the way of a pass, but for time.
  bool lacks_hardware = false;  // Some of those reasons might go if the machine is surveyed again.
  Blame blame;
  std::map<std::string, Coverage> workloads;
  Coverage coverage{};
  std::map<std::string, uint64_t> counts;  // What `expect` is compared with, on the poorest host.
  std::map<std::string, uint64_t> open_incidents;  // By part.
  std::set<std::string> busy;
  double stress_seconds = 0;  // Of the planned part that has had least.
};

Judgement Judge(const State& state);

}  // namespace atomburn

#endif  // DAEMON_VERDICT_VERDICT_H_
