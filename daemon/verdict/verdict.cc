#include "daemon/verdict/verdict.h"

#include <fmt/format.h>

#include <numeric>

#include "daemon/base/names.h"

namespace atomburn {
namespace {

// What the sites' cases add up to.
struct Survey {
  std::set<std::string> supported_workloads;
  std::map<std::string, Symbol> why_not;               // By workload.
  std::map<std::string, std::set<std::string>> peers;  // Has every part with a supported case.
  std::set<std::string> stressed;  // Parts with one that is more than a fixed check.
  bool all_met = true;             // Until then, a part's cases may lie in a later stage.

  bool Tests(const std::string& name, const PartRecord& part) const {
    return part.planned && (!all_met || peers.contains(name));
  }
};

Survey CountCases(const State& state, Judgement& judgement) {
  Survey survey;
  for (const auto& [name, workload] : state.workloads) {
    if (!workload.planned) continue;
    judgement.workloads[name];
    survey.all_met &= workload.stages_played >= workload.stages;
  }
  for (const auto& [site, record] : state.sites) {
    if (record.running) judgement.busy.insert(site.parts.begin(), site.parts.end());
    const auto coverage = judgement.workloads.find(site.workload);
    if (coverage == judgement.workloads.end()) continue;
    const auto& [counts, supported, stresses, why_not] = record.TakeCensus();
    for (size_t outcome = 0; outcome < counts.size(); ++outcome) {
      coverage->second[outcome] += counts[outcome];
      judgement.coverage[outcome] += counts[outcome];
    }
    if (!supported) {
      if (!why_not.empty()) survey.why_not.emplace(site.workload, why_not);
      continue;
    }
    survey.supported_workloads.insert(site.workload);
    if (stresses) survey.stressed.insert(site.parts.begin(), site.parts.end());
    for (const std::string& part : site.parts) {
      std::set<std::string>& peers = survey.peers[part];
      if (!site.hosts.empty()) continue;
      for (const std::string& other : site.parts) {
        if (other != part && KindOf(other) == KindOf(part)) peers.insert(other);
      }
    }
  }
  return survey;
}

void CheckExpectations(const State& state, const Survey& survey, Judgement& judgement) {
  // This host is held to every expectation, and others to those of kinds that are tested there.
  std::map<std::string, std::map<std::string, uint64_t>> hosts_by_kind;
  std::map<std::string, uint64_t> fewest_peers;
  for (const auto& [name, part] : state.parts) {
    const bool local = LocalName(name) == name;
    const bool tested = survey.Tests(name, part);
    if (part.present) hosts_by_kind[KindOf(name)][local ? "" : HostOf(name)] += tested;
    if (!tested || !local) continue;
    const uint64_t peers = survey.peers.contains(name) ? survey.peers.at(name).size() : 0;
    uint64_t& fewest = fewest_peers.try_emplace(KindOf(name) + "_peers", peers).first->second;
    fewest = std::min(fewest, peers);
  }
  std::map<std::string, std::string> poorest_host;
  judgement.counts = fewest_peers;
  for (const auto& [kind, hosts] : hosts_by_kind) {
    const auto poorest =
        std::ranges::min_element(hosts, {}, [](auto& host) { return host.second; });
    judgement.counts[kind] = poorest->second;
    poorest_host[kind] = poorest->first;
  }
  for (const auto& [key, expected] : state.overview.expect) {
    const uint64_t count = judgement.counts[key];
    if (count >= expected) continue;
    const std::string& host = poorest_host[key];
    judgement.reasons.push_back(fmt::format("expected {}={}, but {} has {} that can be tested", key,
                                            expected, host.empty() ? "this host" : host, count));
  }
}

// Returns whether there is a violation.
bool CheckFindings(const State& state, Judgement& judgement) {
  constexpr std::array kHeadings = {"crashes",           "hangs",      "errors",
                                    "interrupted cases", "violations", "missed canaries"};
  std::map<Trouble, uint64_t> counts;
  for (const Finding& finding : state.findings) {
    if (!finding.open()) continue;
    counts[finding.trouble] += finding.count;
    if (Index(finding.trouble) >= kIncidentKinds) continue;
    for (const std::string& part : finding.culprits)
      judgement.open_incidents[part] += finding.count;
  }
  for (const auto& [thing, standings] : judgement.blame.things) {
    judgement.reasons.push_back(fmt::format(
        "{} {}", thing, judgement.blame.Of(thing) == Standing::kFailed ? "failed" : "is suspect"));
  }
  for (const auto& [trouble, count] : counts) {
    judgement.reasons.push_back(fmt::format("{}: {}", kHeadings.at(Index(trouble)), count));
  }
  return counts.contains(Trouble::kViolation);
}

void CheckPlan(const State& state, Survey& survey, Strings& reasons) {
  const Overview& overview = state.overview;
  reasons.append_range(overview.gaps);
  Strings gone = overview.missing_links;
  for (const auto& [name, part] : state.parts) {
    if (part.missing) gone.push_back(name);
  }
  for (const std::string& thing : gone) {
    reasons.push_back(fmt::format(
        "{0} was tested and has gone missing; if that is settled, run `atomburn clear {0}`",
        thing));
  }
  for (const auto& [name, workload] : state.workloads) {
    if (!workload.planned || workload.optional || survey.supported_workloads.contains(name))
      continue;
    const Symbol why = survey.why_not[name];
    reasons.push_back(
        fmt::format("workload '{}' has no runnable case: {}", name,
                    why.empty() ? "no combination of its matrix means anything here" : why.text()));
  }
  if (survey.supported_workloads.empty()) reasons.emplace_back("nothing can run here");
}

// Like parts of different hosts are paired because they should reach each other. What lies between
// them is no part, so nothing is blamed.
void CheckRoutes(const State& state, Strings& reasons) {
  struct Silence {
    std::string example;
    size_t sites = 0;
  };
  std::map<std::string, Silence> by_workload;
  for (const auto& [site, record] : state.sites) {
    if (site.hosts.empty()) continue;
    const auto found =
        std::ranges::find_if(record.cases, [](auto& entry) { return entry.second.Unanswered(); });
    if (found == record.cases.end()) continue;
    Silence& silence = by_workload[site.workload];
    if (silence.sites++ == 0)
      silence.example = Join(site.Labels(), " + ") + ": " + found->second.reason.text();
  }
  for (const auto& [name, silence] : by_workload) {
    reasons.push_back(
        fmt::format("workload '{}' got no answer between hosts on {} of its sets of parts, such as "
                    "{}. Mend the "
                    "route, or leave it out with --skip part=PART or --skip {}",
                    name, silence.sites, silence.example, ShellQuote("workload=" + name)));
  }
}

void CheckStress(const State& state, const Survey& survey, Judgement& judgement) {
  std::optional<double> least;
  std::map<std::string, bool> hosts_tested;
  for (const auto& [name, part] : state.parts) {
    if (part.planned) hosts_tested[HostOf(name)] |= survey.Tests(name, part);
    if (!survey.Tests(name, part)) continue;
    least = std::min(least.value_or(part.stress_seconds), part.stress_seconds);
    if (state.overview.served && state.overview.target_seconds > part.stress_seconds &&
        survey.all_met && !survey.stressed.contains(name)) {
      judgement.reasons.push_back(name +
                                  " has only fixed checks, which do not count towards `duration`");
    }
  }
  judgement.stress_seconds = least.value_or(0);
  for (const auto& [host, tested] : hosts_tested) {
    if (!tested)
      judgement.reasons.push_back("every case on " + host + " turned out to be unsupported");
  }
}

}  // namespace

Judgement Judge(const State& state) {
  Judgement judgement{.blame = AssignBlame(state), .busy = state.stuck};
  Survey survey = CountCases(state, judgement);
  const bool violated = CheckFindings(state, judgement);
  const size_t found = judgement.reasons.size();
  CheckPlan(state, survey, judgement.reasons);
  CheckRoutes(state, judgement.reasons);
  CheckExpectations(state, survey, judgement);
  // A survey would hang in the same driver as a stuck worker.
  judgement.lacks_hardware = judgement.reasons.size() > found && state.stuck.empty();
  if (!state.store_problem.empty()) judgement.reasons.push_back(state.store_problem);
  CheckStress(state, survey, judgement);

  const uint64_t unreached = judgement.coverage[Index(Outcome::kUnreached)];
  const bool reached = unreached == 0 && survey.all_met;
  if (state.overview.finished && !reached) {
    judgement.reasons.push_back(unreached > 0 ? fmt::format("cases not reached: {}", unreached)
                                              : "not all hosts have met");
  }
  const double target = state.overview.target_seconds;
  const bool enough = state.overview.finished || (target > 0 && judgement.stress_seconds >= target);

  if (violated) {
    judgement.verdict = Verdict::kFail;
  } else if (!judgement.reasons.empty()) {
    judgement.verdict = Verdict::kIncomplete;
  } else if (reached && enough) {
    judgement.verdict = Verdict::kPass;
  }
  return judgement;
}

}  // namespace atomburn
