#include "daemon/verdict/blame.h"

#include <set>
#include <tuple>

#include "daemon/base/names.h"

namespace atomburn {
namespace {

// An isolation speaks for every like finding on the same hardware in the same workload.
using Subject =
    std::tuple<Trouble, Cause, std::string, std::set<std::pair<std::string, std::string>>>;
using Isolations = std::map<Subject, const Isolation*>;

Subject SubjectOf(const Finding& finding) {
  std::set<std::pair<std::string, std::string>> hardware;
  for (const Part& part : finding.identities) hardware.emplace(part.name, part.serial);
  return {finding.trouble, finding.cause, finding.site.workload, std::move(hardware)};
}

Isolations FinishedIsolations(const State& state) {
  Isolations finished;
  for (const Finding& finding : state.findings) {
    if (finding.open() && finding.isolation.done)
      finished.emplace(SubjectOf(finding), &finding.isolation);
  }
  return finished;
}

// Null if there is none.
const Isolation* IsolationFor(const Finding& finding, const Isolations& finished) {
  if (finding.isolation.done) return &finding.isolation;
  if (!finding.open() || finding.culprits.size() < 2) return nullptr;
  const auto found = finished.find(SubjectOf(finding));
  return found == finished.end() ? nullptr : found->second;
}

Charge ChargeOf(const Finding& finding, const Isolation* isolation) {
  if (!finding.open() || finding.cause == Cause::kForced) return {};
  if (isolation != nullptr && !isolation->suspects.empty()) {
    return {isolation->suspects, isolation->certain ? Standing::kFailed : Standing::kSuspect};
  }
  // Software crashes and hangs too, so an incident blames nothing until reruns have told parts
  // apart.
  if (finding.trouble != Trouble::kViolation || finding.culprits.empty()) return {};
  const bool alone = finding.culprits.size() == 1 && !finding.platform_wide;
  return {finding.culprits, alone ? Standing::kFailed : Standing::kSuspect};
}

// As it was at the time. Empty if it is unknown, or `thing` is no part.
std::string SerialIn(const Finding& finding, const std::string& thing) {
  const auto found = std::ranges::find(finding.identities, thing, &Part::name);
  return found == finding.identities.end() ? "" : found->serial;
}

// Evidence stays with the serial number that it was found on.
bool WasReplaced(const State& state, const Finding& finding, const std::string& thing) {
  const std::string serial = SerialIn(finding, thing);
  return !serial.empty() && serial != state.parts.at(thing).identity.serial;
}

// A thing that has failed. It explains the findings that it took part in, whatever is in its slot
// now.
struct Failure {
  std::string thing, serial;

  bool Explains(const Finding& finding) const {
    if (!Involves(finding.culprits, thing)) return false;
    const std::string then = SerialIn(finding, thing);
    return serial.empty() || then.empty() || serial == then;
  }
  bool operator==(const Failure&) const = default;
};

}  // namespace

Standing Blame::Of(const std::string& thing) const {
  const auto found = things.find(thing);
  return found == things.end() ? Standing::kOk : std::ranges::max(found->second);
}

Blame AssignBlame(const State& state) {
  Blame blame;
  const Isolations finished = FinishedIsolations(state);
  std::array<std::vector<Failure>, kCauseNames.size()> failures;
  for (const Finding& finding : state.findings) {
    const Isolation* isolation = IsolationFor(finding, finished);
    Charge& charge = blame.charges.emplace_back(ChargeOf(finding, isolation));
    charge.isolated = isolation != nullptr;
    if (charge.standing != Standing::kFailed) continue;
    const Failure failure{charge.things[0], SerialIn(finding, charge.things[0])};
    std::vector<Failure>& known = failures.at(Index(finding.cause));
    if (!std::ranges::contains(known, failure)) known.push_back(failure);
  }
  for (size_t i = 0; i < state.findings.size(); ++i) {
    const Finding& finding = state.findings[i];
    Charge& charge = blame.charges[i];
    if (finding.open() && finding.culprits.size() > 1 && charge.standing != Standing::kFailed) {
      for (const Failure& failure : failures.at(Index(finding.cause))) {
        if (failure.Explains(finding))
          charge = {{failure.thing}, Standing::kFailed, true, charge.isolated};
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
