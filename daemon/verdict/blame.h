// Which parts the open findings point to.
#ifndef DAEMON_VERDICT_BLAME_H_
#define DAEMON_VERDICT_BLAME_H_

#include <array>
#include <map>
#include <string>
#include <vector>

#include "daemon/store/state.h"

namespace atomburn {

enum class Standing : uint8_t { kOk, kSuspect, kFailed };
inline const char* Name(Standing standing) {
  return std::array{"ok", "suspect", "failed"}.at(Index(standing));
}

// What one finding says.
struct Charge {
  Strings things;  // Parts, links or hosts.
  Standing standing = Standing::kOk;
  bool explained = false;  // By a thing that another finding shows to have failed.
  bool isolated = false;   // By its own reruns, or those of a like finding on the same parts.
};

struct Blame {
  std::vector<Charge> charges;                                             // One for each finding.
  std::map<std::string, std::array<Standing, kCauseNames.size()>> things;  // By cause.

  Standing Of(const std::string& thing) const;
};

Blame AssignBlame(const State& state);

}  // namespace atomburn

#endif  // DAEMON_VERDICT_BLAME_H_
