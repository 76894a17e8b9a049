#include "daemon/verdict/blame.h"

#include "daemon/base/names.h"

namespace atomburn {
namespace {

// Two or more parts that are alike and fail alike point at their driver or platform.
bool FailsOnEveryPart(const State& state, const Finding& finding) {
  const Symbol matrix(finding.matrix);
  const std::string kind = KindOf(finding.site.parts.front());
  int failing = 0;
  for (auto at = state.sites.lower_bound({finding.site.workload});
       at != state.sites.end() && at->first.workload == finding.site.workload; ++at) {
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

Charge ChargeOf(const State& state, const Finding& finding) {
  const Isolation& isolation = finding.isolation;
  if (!finding.open() || finding.cause == Cause::kForced) return {};
  if (!isolation.suspects.empty()) {
    return {isolation.suspects, isolation.certain ? Standing::kFailed : Standing::kSuspect};
  }
  // Software crashes and hangs too, so an incident blames nothing until reruns have told parts
  // apart.
  if (finding.trouble != Trouble::kViolation || finding.culprits.empty()) return {};
  if (finding.culprits.size() > 1) return {finding.culprits, Standing::kSuspect};
  const bool everywhere = FailsOnEveryPart(state, finding);
  return {finding.culprits, everywhere ? Standing::kSuspect : Standing::kFailed, false, everywhere};
}

// Evidence stays with the serial number that it was found on.
bool WasReplaced(const State& state, const Finding& finding, const std::string& thing) {
  return std::ranges::any_of(finding.identities, [&](const Part& then) {
    return then.name == thing && !then.serial.empty() &&
           then.serial != state.parts.at(thing).identity.serial;
  });
}

}  // namespace

Standing Blame::Of(const std::string& thing) const {
  const auto found = things.find(thing);
  return found == things.end() ? Standing::kOk : std::ranges::max(found->second);
}

Blame AssignBlame(const State& state) {
  Blame blame;
  std::array<Strings, kCauseNames.size()> failed;
  for (const Finding& finding : state.findings) {
    const Charge& charge = blame.charges.emplace_back(ChargeOf(state, finding));
    Strings& known = failed.at(Index(finding.cause));
    if (charge.standing == Standing::kFailed && !Contains(known, charge.things[0])) {
      known.push_back(charge.things[0]);
    }
  }
  for (size_t i = 0; i < state.findings.size(); ++i) {
    const Finding& finding = state.findings[i];
    Charge& charge = blame.charges[i];
    if (finding.open() && finding.culprits.size() > 1 && charge.standing != Standing::kFailed) {
      for (const std::string& thing : failed.at(Index(finding.cause))) {
        if (Involves(finding.culprits, thing)) charge = {{thing}, Standing::kFailed, true};
      }
    }
    for (const std::string& thing : charge.things) {
      if (WasReplaced(state, finding, thing)) continue;
      Standing& standing = blame.things[thing].at(Index(finding.cause));
      standing = std::max(standing, charge.standing);
    }
  }
  return blame;
}

}  // namespace atomburn
