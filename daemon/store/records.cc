#include "daemon/store/records.h"

#include <fmt/format.h>

#include "daemon/worker/protocol_json.h"

namespace atomburn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Totals, rounds, violations, operations, bytes, attempted,
                                   effective, contended, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, workload, parts, hosts, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseRecord, totals, reason, note, outcome, planned, runnable,
                                   once, forced)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteRecord, cursor, current, running, stamp, last_turn,
                                   turn_left, worked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartRecord, identity, finder, operations, violations, incidents,
                                   stress_seconds, first_progress, last_progress, present, planned,
                                   tested, missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpTotals, operations, bytes, violations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkloadRecord, plugin, scope, planned, optional, drills, forces,
                                   ops, incidents, canaries_caught, canaries_missed, stage, stages,
                                   stages_played)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, site, rounds, failures, abandoned)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Isolation, trials, seconds, done, suspects, certain, conclusion)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, trouble, cause, site, matrix, culprits, seed, message,
                                   log, plugin, command, identities, versions, first_time,
                                   last_time, count, cleared_time, platform_wide, wants_witness,
                                   witness, isolation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Overview, machine, boot, host, config_file, seed, first_time,
                                   last_time, target_seconds, expect, gaps, missing_links, versions,
                                   paused, expects_reboot, served, finished)

namespace {

template <class Record>
void Take(std::string_view body, Record& record) {
  Json::parse(body).get_to(record);
  record.dirty = false;
}

}  // namespace

void PutDirtyRecords(const State& state, const PutRecord& put) {
  put("overview", "", Dump(state.overview));
  for (const auto& [name, record] : state.workloads) {
    if (record.dirty) put("workload", name, Dump(record));
  }
  for (const auto& [name, record] : state.parts) {
    if (record.dirty) put("part", name, Dump(record));
  }
  for (const auto& [site, record] : state.sites) {
    if (!record.dirty) continue;
    const std::string key = Dump(site);
    put("site", key, Dump(record));
    for (const Symbol matrix : record.dirty_cases) {
      put("case", key + "\n" + matrix.text(), Dump(record.cases.at(matrix)));
    }
  }
  for (size_t i = 0; i < state.findings.size(); ++i) {
    if (state.findings[i].dirty) put("finding", fmt::format("{:010}", i), Dump(state.findings[i]));
  }
}

void MarkClean(State& state) {
  for (auto& [name, record] : state.workloads) record.dirty = false;
  for (auto& [name, record] : state.parts) record.dirty = false;
  for (Finding& finding : state.findings) finding.dirty = false;
  for (auto& [site, record] : state.sites) {
    record.dirty = false;
    record.dirty_cases.clear();
  }
}

void TakeRecord(State& state, std::string_view kind, std::string_view key, std::string_view body) {
  if (kind == "overview") {
    Json::parse(body).get_to(state.overview);
  } else if (kind == "workload") {
    Take(body, state.workloads[std::string(key)]);
  } else if (kind == "part") {
    Take(body, state.parts[std::string(key)]);
  } else if (kind == "site") {
    Take(body, state.sites[Json::parse(key).get<Site>()]);
  } else if (kind == "case") {
    const size_t end = key.find('\n');
    Cases& cases = state.sites[Json::parse(key.substr(0, end)).get<Site>()].cases;
    Json::parse(body).get_to(cases[Symbol(std::string(key.substr(end + 1)))]);
  } else if (kind == "finding" && std::stoull(std::string(key)) == state.findings.size()) {
    Take(body, state.findings.emplace_back());
    state.sites[state.findings.back().site].findings.push_back(state.findings.size() - 1);
  } else {
    throw std::runtime_error(fmt::format("it holds an unexpected record, {} {}", kind, key));
  }
}

}  // namespace atomburn
