#include "daemon/verdict/blame.h"

#include "daemon/base/names.h"

namespace atomburn {
namespace {

Charge ChargeOf(const State& state, const Finding& finding) {
  if (!finding.open() || finding.cause == Cause::kForced) return {};
  const Isolation* isolation = IsolationFor(state, finding);
  if (isolation != nullptr && !isolation->suspects.empty()) {
    return {isolation->suspects, isolation->certain ? Standing::kFailed : Standing::kSuspect};
  }
  // Software crashes and hangs too, so an incident blames nothing until reruns have told parts
  // apart.
  if (finding.trouble != Trouble::kViolation || finding.culprits.empty()) return {};
  const bool alone = finding.culprits.size() == 1 && !finding.platform_wide;
  return {finding.culprits, alone ? Standing::kFailed : Standing::kSuspect};
}

// Evidence stays with the serial number that it was found on.
bool WasReplaced(const State& state, const Finding& finding, const std::string& thing) {
  return std::ranges::any_of(finding.identities, [&](const Part& then) {
    return then.name == thing && !then.serial.empty() &&
           then.serial != state.parts.at(thing).identity.serial;
  });
}

}  // namespace

const Isolation* IsolationFor(const State& state, const Finding& finding) {
  if (finding.isolation.done) return &finding.isolation;
  if (finding.culprits.size() < 2) return nullptr;
  for (const Finding& other : state.findings) {
    if (other.isolation.done && other.open() && other.trouble == finding.trouble &&
        other.cause == finding.cause && other.site.workload == finding.site.workload &&
        std::ranges::is_permutation(other.site.parts, finding.site.parts) &&
        std::ranges::is_permutation(other.identities, finding.identities, {}, &Part::serial,
                                    &Part::serial)) {
      return &other.isolation;
    }
  }
  return nullptr;
}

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
    if (charge.standing == Standing::kFailed && !Contains(known, charge.things[0]) &&
        !WasReplaced(state, finding, charge.things[0])) {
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
