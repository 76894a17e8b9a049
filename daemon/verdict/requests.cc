#include "daemon/verdict/requests.h"

#include <fmt/format.h>

#include <set>

#include "daemon/base/names.h"
#include "daemon/store/history.h"
#include "daemon/verdict/blame.h"

namespace atomburn {
namespace {

// The cases of a site whose findings are all cleared get another chance.
void ReopenCases(State& state, const Site& site) {
  SiteRecord& record = state.sites.at(site);
  if (std::ranges::none_of(record.findings, [&](size_t i) { return state.findings[i].open(); }))
    record.ForgetFailures();
}

const Strings& HeldAgainst(const Finding& finding, const Charge& charge) {
  // Stress under a check that did not work proves nothing.
  if (finding.trouble == Trouble::kMissedCanary) return finding.site.parts;
  return charge.things.empty() ? finding.culprits : charge.things;
}

// Closes the findings that `chosen` picks, and returns the things that they were held against.
template <class Chosen>
std::set<std::string> CloseFindings(State& state, double now, Chosen chosen) {
  const Blame blame = AssignBlame(state);
  std::set<std::string> things;
  std::set<Site> sites;
  for (size_t i = 0; i < state.findings.size(); ++i) {
    Finding& finding = state.findings[i];
    const Strings& against = HeldAgainst(finding, blame.charges[i]);
    if (!finding.open() || !chosen(finding, against)) continue;
    finding.cleared_time = now;
    finding.dirty = true;
    things.insert(against.begin(), against.end());
    sites.insert(finding.site);
  }
  for (const Site& site : sites) ReopenCases(state, site);
  return things;
}

bool IsPartOf(const std::string& part, const std::string& thing) {
  return thing.starts_with("link:") ? std::ranges::contains(Split(thing.substr(5), '+'), part)
                                    : Involves({part}, thing);
}

// Empty unless there are two.
std::string LinkOf(const Strings& parts) {
  return parts.size() == 2 ? LinkName(parts[0], parts[1]) : "";
}

// With no `thing`, everything.
void Clear(State& state, const std::string& thing, double now) {
  std::set<std::string> repaired =
      CloseFindings(state, now, [&](const Finding& finding, const Strings& against) {
        // A lost route is an error that is held against both ends.
        return thing.empty() || std::ranges::contains(against, thing) ||
               (finding.trouble == Trouble::kError && LinkOf(against) == thing);
      });
  if (!thing.empty()) repaired.insert(thing);
  if (thing.starts_with("link:")) ForgetRoutes(state, thing);
  std::erase_if(state.overview.missing_links, [&](const std::string& link) {
    return thing.empty() || link == thing || IsPartOf(thing, link);
  });
  for (auto& [name, part] : state.parts) {
    const auto has_it = [&](const std::string& each) { return IsPartOf(name, each); };
    if (!std::ranges::any_of(repaired, has_it) && (!thing.empty() || !part.missing)) continue;
    part.missing = false;
    part.tested &= part.present;
    RestartPart(state, name);
  }
}

}  // namespace

std::string KnownThing(const State& state, const std::string& name) {
  Strings known = KeysOf(state.parts);
  for (const Strings& more : {KeysOf(AssignBlame(state).things), state.overview.missing_links}) {
    known.append_range(more);
  }
  for (const Finding& finding : state.findings) {
    const std::string link = LinkOf(finding.site.parts);
    if (finding.open() && !link.empty()) known.push_back(link);
  }
  const std::string wanted = Lower(PartOn(HostOf(name), LocalName(name)));
  for (const std::string& thing : known) {
    if (Lower(thing) == wanted || Lower(thing) == Lower(name)) return thing;
  }
  throw UsageError(fmt::format("there is no part '{}'; {}", Printable(name), Suggest(name, known)));
}

void CarryOut(const Request& request, State& state, double now) {
  if (request.action == "clear") Clear(state, request.part, now);
  if (request.action == "clear-drills") {
    CloseFindings(state, now, [&](const Finding& finding, const Strings& against) {
      return finding.cause == Cause::kDrill &&
             (request.part.empty() || std::ranges::contains(against, request.part));
    });
  }
  if (request.action == "pause") state.overview.paused = true;
  if (request.action == "resume") state.overview.paused = false;
  if (request.action == "expect-reboot") state.overview.expects_reboot = true;
}

}  // namespace atomburn
