#include "daemon/metrics/exposition.h"

#include <deque>

#include "daemon/base/names.h"
#include "daemon/base/system.h"

namespace atomburn {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Family {
 public:
  Family(const std::string& name, const char* help)
      : family_{"atomburn_" + name, help,
                name.ends_with("_total") ? prometheus::MetricType::Counter
                                         : prometheus::MetricType::Gauge} {}

  template <class Number>
  void Add(Number value, Labels labels = {}, const Labels& more = {}) {
    prometheus::ClientMetric& metric = family_.metric.emplace_back();
    metric.label = std::move(labels);
    metric.label.append_range(more);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  prometheus::MetricFamily Take() { return std::move(family_); }

 private:
  prometheus::MetricFamily family_;
};

using Families = std::deque<Family>;  // Its references stay valid as it grows.

void AddWorkloads(Families& all, const State& state, const Judgement& judgement) {
  Family& operations = all.emplace_back("operations_total", "Operations whose reply was checked.");
  Family& bytes = all.emplace_back("bytes_total", "Copied bytes that were checked.");
  Family& violations =
      all.emplace_back("violations_total", "Rounds that no correct memory could have given.");
  Family& incidents = all.emplace_back("incidents_total", "Rounds that gave no result.");
  Family& cases =
      all.emplace_back("cases", "Planned cases, by their worst outcome since the last clear.");
  Family& canaries =
      all.emplace_back("canaries_total", "Rounds that were made wrong to test the check.");
  std::map<std::string, std::pair<uint64_t, uint64_t>> canaries_by_plugin;
  for (const auto& [name, workload] : state.workloads) {
    const Labels labels = {{"workload", name}, {"plugin", workload.plugin}};
    const std::array possible = {true, workload.drills, workload.forces};
    for (const auto& [op, totals] : workload.ops) {
      operations.Add(totals.operations, labels, {{"op", op}});
      bytes.Add(totals.bytes, labels, {{"op", op}});
      for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
        if (!possible[cause] && totals.violations[cause] == 0) continue;
        violations.Add(totals.violations[cause], labels,
                       {{"op", op}, {"cause", kCauseNames[cause]}});
      }
    }
    for (size_t kind = 0; kind < kIncidentKinds; ++kind) {
      incidents.Add(workload.incidents[kind], labels, {{"kind", kTroubleNames[kind]}});
    }
    canaries_by_plugin[workload.plugin].first += workload.canaries_caught;
    canaries_by_plugin[workload.plugin].second += workload.canaries_missed;
  }
  for (const auto& [name, coverage] : judgement.workloads) {
    for (size_t outcome = 0; outcome < coverage.size(); ++outcome) {
      cases.Add(coverage[outcome], {{"workload", name}, {"outcome", kOutcomeNames[outcome]}});
    }
  }
  for (const auto& [plugin, counts] : canaries_by_plugin) {
    canaries.Add(counts.first, {{"plugin", plugin}, {"result", "caught"}});
    canaries.Add(counts.second, {{"plugin", plugin}, {"result", "missed"}});
  }
}

Labels LabelsOf(const std::string& thing) {
  return {{"host", HostOf(thing.starts_with("link:") ? thing.substr(5) : thing)},
          {"part", LocalName(thing)}};
}

// 00000000:C1:00.0, so that the label joins with that of NVIDIA's exporter.
std::string AsNvidiaSpellsIt(std::string address) {
  if (const size_t digits = address.find(':'); digits < 8) address.insert(0, 8 - digits, '0');
  for (char& letter : address)
    letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  return address;
}

void AddParts(Families& all, const State& state, const Judgement& judgement) {
  Family& info = all.emplace_back("part_info", "What each part is.");
  Family& operations =
      all.emplace_back("part_operations_total", "Checked operations in cases that used the part.");
  Family& violations = all.emplace_back(
      "part_violations_total", "Violations in cases that used the part, but for forced ones.");
  Family& incidents =
      all.emplace_back("part_incidents_total", "Incidents in cases that used the part.");
  Family& stress =
      all.emplace_back("part_stress_seconds", "Stress time since the part was new or cleared.");
  Family& open = all.emplace_back("part_open_incidents", "Incidents since the last clear.");
  Family& busy = all.emplace_back("part_busy", "Whether a worker holds the part.");
  Family& progress = all.emplace_back("part_last_progress_timestamp_seconds",
                                      "When a round on the part last finished.");
  for (const auto& [name, part] : state.parts) {
    const Labels labels = LabelsOf(name);
    const Part& identity = part.identity;
    info.Add(1, labels,
             {{"kind", KindOf(name)},
              {"device", identity.device},
              {"model", identity.model},
              {"serial", identity.serial},
              {"slot", identity.slot},
              {"pci_bus_id", AsNvidiaSpellsIt(identity.pci_bus_id)}});
    operations.Add(part.operations, labels);
    violations.Add(part.violations, labels);
    incidents.Add(part.incidents, labels);
    stress.Add(part.stress_seconds, labels);
    open.Add(judgement.open_incidents.contains(name) ? judgement.open_incidents.at(name) : 0,
             labels);
    busy.Add(judgement.busy.contains(name), labels);
    progress.Add(part.last_progress, labels);
  }
}

void AddBlame(Families& all, const State& state, const Judgement& judgement) {
  Family& failed =
      all.emplace_back("part_failed", "1 until clear, if the evidence points to this part alone.");
  Family& suspect =
      all.emplace_back("part_suspect", "1 until clear, if the part is one of several.");
  auto things = judgement.blame.things;
  for (const auto& [name, part] : state.parts) things.try_emplace(name);
  // A link's series must fall to 0 on `clear`, since one that vanishes looks like a host going
  // down.
  for (const Finding& finding : state.findings) {
    for (const std::string& thing : finding.isolation.suspects) things.try_emplace(thing);
  }
  for (const auto& [thing, standings] : things) {
    for (const Cause cause : {Cause::kReal, Cause::kDrill}) {
      failed.Add(standings[Index(cause)] == Standing::kFailed, LabelsOf(thing),
                 {{"cause", Name(cause)}});
      suspect.Add(standings[Index(cause)] == Standing::kSuspect, LabelsOf(thing),
                  {{"cause", Name(cause)}});
    }
  }

  std::array<uint64_t, kCauseNames.size()> violations{};
  uint64_t canaries = 0;
  for (const Finding& finding : state.findings) {
    if (finding.open() && finding.trouble == Trouble::kViolation)
      violations[Index(finding.cause)] += finding.count;
    if (finding.open() && finding.trouble == Trouble::kMissedCanary) canaries += finding.count;
  }
  Family& open = all.emplace_back(
      "open_violations", "Violations since the last clear, whether or not a part is blamed.");
  for (size_t cause = 0; cause < violations.size(); ++cause)
    open.Add(violations[cause], {{"host", ThisHost()}, {"cause", kCauseNames[cause]}});
  all.emplace_back("open_missed_canaries", "Canaries missed since the last clear.").Add(canaries);
}

void AddOverview(Families& all, const State& state, const Judgement& judgement) {
  Family& parts =
      all.emplace_back("parts", "Parts, or peers of each, that can be tested on the poorest host.");
  for (const auto& [kind, count] : judgement.counts) parts.Add(count, {{"kind", kind}});
  Family& expected = all.emplace_back("parts_expected", "What the config expects.");
  for (const auto& [kind, count] : state.overview.expect) expected.Add(count, {{"kind", kind}});
  Family& verdict = all.emplace_back("verdict", "1 on the current verdict.");
  for (size_t i = 0; i < kVerdictNames.size(); ++i)
    verdict.Add(i == Index(judgement.verdict), {{"verdict", kVerdictNames[i]}});
  all.emplace_back("stress_seconds", "Stress time of the part that has had least.")
      .Add(judgement.stress_seconds);
  all.emplace_back("stress_target_seconds", "Stress time that each part needs; 0 for no end.")
      .Add(state.overview.target_seconds);
  all.emplace_back("paused", "Whether stress is paused.").Add(state.overview.paused);
  all.emplace_back("store_healthy", "Whether results are being saved.")
      .Add(state.store_problem.empty());
  all.emplace_back("build_info", "The version, and the host that runs it.")
      .Add(1, {{"version", kVersion}, {"host", ThisHost()}});
}

}  // namespace

Snapshot TakeSnapshot(const State& state, const Judgement& judgement, bool reload_succeeded) {
  Families all;
  for (const auto add : {AddOverview, AddWorkloads, AddParts, AddBlame}) add(all, state, judgement);
  all.emplace_back("config_reload_successful", "Whether the last reload worked.")
      .Add(reload_succeeded);
  Snapshot snapshot;
  for (Family& family : all) snapshot.push_back(family.Take());
  return snapshot;
}

}  // namespace atomburn
