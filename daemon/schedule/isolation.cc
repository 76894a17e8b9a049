#include "daemon/schedule/isolation.h"

#include <fmt/format.h>

#include <set>

#include "daemon/base/names.h"
#include "daemon/verdict/blame.h"

namespace atomburn {
namespace {

constexpr uint64_t kRepeatedIncidents = 3;
// The fault's rate comes from rerunning its own site until it has shown this often...
constexpr uint64_t kWantedFailures = 8;
// ...or for this many rounds. With fewer failures than the least, it is too rare to pursue.
constexpr uint64_t kMostOwnRounds = 2000;
constexpr uint64_t kLeastFailures = 3;
// A clean site has run for this many times the mean gap between failures.
constexpr uint64_t kCleanGaps = 20;
// No set of other parts is tried after the first of these, and nothing after the second.
constexpr double kSecondsToCompare = 540;
constexpr double kSecondsInAll = 600;
constexpr size_t kMostPartsWithLinks = 16;

bool IsViolation(const Finding& finding) { return finding.trouble == Trouble::kViolation; }

std::set<std::string> PartSet(const Site& site) { return {site.parts.begin(), site.parts.end()}; }

uint64_t RoundsToBeClean(const Trial& own) { return kCleanGaps * own.rounds / own.failures; }

Strings ThingsOf(const Site& site) {
  const std::set<std::string> parts = PartSet(site);
  Strings things(parts.begin(), parts.end());
  for (auto a = parts.begin(); a != parts.end() && parts.size() <= kMostPartsWithLinks; ++a) {
    for (auto b = std::next(a); b != parts.end(); ++b) things.push_back(LinkName(*a, *b));
  }
  for (const std::string& part : site.hosts.empty() ? Strings() : site.parts) {
    things.push_back(HostAsPart(HostOf(part)));
  }
  return things;
}

// A host of which only one part was tried cannot be told from that part, and is not named as well.
bool StandsForOnePart(const std::string& thing, const std::vector<Trial>& trials) {
  if (!thing.starts_with("host:")) return false;
  std::set<std::string> tried;
  for (const Trial& trial : trials) {
    for (const std::string& part : trial.site.parts) {
      if (Involves({part}, thing)) tried.insert(part);
    }
  }
  return tried.size() == 1;
}

struct Evidence {
  std::vector<Strings> failing, clean;  // The parts of sites.
};

// A fault may show only while one side owns the memory, so the order of parts is ignored.
Evidence Weigh(const std::vector<Trial>& trials) {
  std::set<std::set<std::string>> failing, clean, unsure;
  for (const Trial& trial : trials) {
    auto& group = trial.failures > 0                                ? failing
                  : trial.rounds >= RoundsToBeClean(trials.front()) ? clean
                                                                    : unsure;
    group.insert(PartSet(trial.site));
  }
  Evidence evidence;
  for (const auto& parts : failing) evidence.failing.emplace_back(parts.begin(), parts.end());
  for (const auto& parts : clean) {
    if (!failing.contains(parts) && !unsure.contains(parts))
      evidence.clean.emplace_back(parts.begin(), parts.end());
  }
  return evidence;
}

bool IsRepeatedIncident(const State& state, const Finding& finding) {
  uint64_t count = 0;
  for (const size_t i : state.sites.at(finding.site).findings) {
    const Finding& other = state.findings[i];
    if (other.open() && other.trouble == finding.trouble) count += other.count;
  }
  return finding.trouble <= Trouble::kError && count >= kRepeatedIncidents;
}

// The rerun of the finding's own site after the others. Clean sites mean nothing unless it fails,
// since the fault may only have paused.
Trial ControlOf(const Finding& finding) {
  const std::vector<Trial>& trials = finding.isolation.trials;
  return trials.size() > 1 && trials.back().site == finding.site ? trials.back() : Trial();
}

// Adds a probe unless the trial has shown all that it can.
void AddIfUndecided(const Site& site, const Trial& trial, const Trial& own,
                    std::vector<Probe>& probes) {
  if (trial.failures == 0 && !trial.abandoned && trial.rounds < RoundsToBeClean(own))
    probes.push_back({site, RoundsToBeClean(own) - trial.rounds, 1});
}

Trial& TrialFor(Finding& finding, const Site& site) {
  std::vector<Trial>& trials = finding.isolation.trials;
  // A trial of the own site goes on only while no other has come after it.
  const auto first = site == finding.site && !trials.empty() ? trials.end() - 1 : trials.begin();
  const auto found = std::ranges::find(first, trials.end(), site, &Trial::site);
  return found != trials.end() ? *found : trials.emplace_back(Trial{site});
}

}  // namespace

std::optional<size_t> NextToIsolate(const State& state, const SiteTest& can_run) {
  std::optional<Blame> blame;
  for (size_t i = 0; i < state.findings.size(); ++i) {
    const Finding& finding = state.findings[i];
    if (!finding.open() || finding.isolation.done || finding.culprits.size() < 2 ||
        finding.cause == Cause::kForced || !can_run(finding.site)) {
      continue;
    }
    if (!blame) blame = AssignBlame(state);
    if (!blame->charges[i].explained && !blame->charges[i].isolated &&
        (IsViolation(finding) || IsRepeatedIncident(state, finding))) {
      return i;
    }
  }
  return std::nullopt;
}

std::vector<Probe> PendingProbes(const Finding& finding, const std::vector<Site>& neighbours) {
  const std::vector<Trial>& trials = finding.isolation.trials;
  if (finding.isolation.seconds >= kSecondsInAll ||
      std::ranges::all_of(neighbours,
                          [&](auto& site) { return PartSet(site) == PartSet(finding.site); }))
    return {};
  const Trial own = trials.empty() ? Trial() : trials.front();
  const uint64_t wanted = IsViolation(finding) ? kWantedFailures : kLeastFailures;
  if (own.failures < wanted && own.rounds < kMostOwnRounds && !own.abandoned) {
    return {{finding.site, kMostOwnRounds - own.rounds, wanted - own.failures}};
  }
  if (own.failures < kLeastFailures) return {};

  std::vector<Probe> probes;
  for (const Site& site : neighbours) {
    if (finding.isolation.seconds >= kSecondsToCompare) break;
    const auto found = std::ranges::find(trials, site, &Trial::site);
    AddIfUndecided(site, found == trials.end() ? Trial() : *found, own, probes);
  }
  if (probes.empty() && trials.size() > 1)
    AddIfUndecided(finding.site, ControlOf(finding), own, probes);
  return probes;
}

void RecordProbe(Finding& finding, const Site& site, const Totals& totals, bool incident) {
  Trial& trial = TrialFor(finding, site);
  const bool failed_otherwise = IsViolation(finding) && incident;
  const uint64_t failed_rounds = incident && !failed_otherwise;
  trial.rounds += totals.rounds + failed_rounds;
  trial.failures += IsViolation(finding) ? totals.violations : failed_rounds;
  trial.abandoned = failed_otherwise || totals.rounds + failed_rounds == 0;
  finding.dirty = true;
}

void Conclude(Finding& finding) {
  Isolation& isolation = finding.isolation;
  isolation.done = finding.dirty = true;
  if (isolation.trials.empty() || isolation.trials.front().failures < kLeastFailures) {
    isolation.conclusion = isolation.trials.empty()
                               ? "cannot tell which: the case runs on no other set of these parts"
                               : "cannot tell which: it recurred too seldom to compare parts";
    return;
  }
  const Evidence evidence = Weigh(isolation.trials);
  if (!evidence.clean.empty() && ControlOf(finding).failures == 0) {
    isolation.conclusion = "cannot tell which: it did not recur once other parts had been tried";
    return;
  }
  Strings left = ThingsOf(finding.site);
  std::erase_if(left, [&](const std::string& thing) {
    return StandsForOnePart(thing, isolation.trials) ||
           std::ranges::any_of(evidence.clean, [&](auto& parts) { return Involves(parts, thing); });
  });
  Strings explaining = left;
  std::erase_if(explaining, [&](const std::string& thing) {
    return !std::ranges::all_of(evidence.failing,
                                [&](auto& parts) { return Involves(parts, thing); });
  });
  const std::string tally = fmt::format("{} sets of parts failed and {} ran clean",
                                        evidence.failing.size(), evidence.clean.size());
  if (evidence.clean.empty() || left.empty()) {
    isolation.conclusion =
        fmt::format("cannot tell which: {}{}", tally,
                    evidence.clean.empty() ? ", which points at the driver or platform" : "");
    return;
  }
  isolation.certain = explaining.size() == 1;
  // If no one thing explains it all, several are at fault, and parts are likelier than their links.
  if (explaining.empty() && !left.front().starts_with("link:")) {
    std::erase_if(left, [](const std::string& thing) { return thing.starts_with("link:"); });
  }
  isolation.suspects = explaining.empty() ? left : explaining;
  isolation.conclusion =
      fmt::format("{} {}: {}", isolation.certain ? "narrowed to" : "cannot tell between",
                  Join(isolation.suspects, ", "), tally);
}

}  // namespace atomburn
