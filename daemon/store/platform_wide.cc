#include "daemon/store/platform_wide.h"

#include "daemon/base/names.h"

namespace atomburn {
namespace {

bool FailsOnEveryPart(const State& state, const Site& first, const Symbol& matrix) {
  const std::string kind = KindOf(first.parts.front());
  int failing = 0;
  for (auto at = state.sites.lower_bound({first.workload});
       at != state.sites.end() && at->first.workload == first.workload; ++at) {
    const auto& [site, record] = *at;
    const auto found = record.cases.find(matrix);
    if (site.parts.size() != 1 || KindOf(site.parts[0]) != kind || found == record.cases.end() ||
        !found->second.Supported()) {
      continue;
    }
    if (found->second.outcome != Outcome::kViolation) return false;
    ++failing;
  }
  return failing >= 2;
}

}  // namespace

void NotePlatformWide(State& state, const Site& site, const std::string& matrix) {
  if (site.parts.size() != 1 || !FailsOnEveryPart(state, site, Symbol(matrix))) return;
  for (Finding& finding : state.findings) {
    if (finding.open() && finding.trouble == Trouble::kViolation && finding.matrix == matrix &&
        finding.site.workload == site.workload && finding.site.parts.size() == 1) {
      finding.platform_wide = finding.dirty = true;
    }
  }
}

}  // namespace atomburn
