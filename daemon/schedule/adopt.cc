#include "daemon/schedule/adopt.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "daemon/base/names.h"
#include "daemon/base/system.h"
#include "daemon/store/history.h"

namespace atomburn {
namespace {

// All that decides which cases a workload has, but for the hardware.
std::string ScopeOf(const Workload& workload, const std::string& filter) {
  std::string scope = fmt::format("{} {} {} {} {} {}{}", workload.plugin, workload.force,
                                  FaultNames()[workload.inject.fault], workload.inject.part,
                                  Join(workload.parts, ","), Join(workload.hosts, ","), filter);
  for (const auto& [key, values] : workload.matrix) scope += " " + key + "=" + Join(values, ",");
  return scope;
}

// Returns the workloads whose scope is as it was.
std::set<std::string> AdoptWorkloads(State& state, const Plan& plan) {
  for (auto& [name, record] : state.workloads) Touch(state.workloads, name).planned = false;
  std::set<std::string> unchanged;
  for (const Workload& workload : plan.config.workloads) {
    WorkloadRecord& record = Touch(state.workloads, workload.name);
    const std::string scope = ScopeOf(workload, plan.filter);
    if (std::exchange(record.scope, scope) == scope) {
      unchanged.insert(workload.name);
    } else {
      record.stage = record.stages_played = 0;
    }
    record.plugin = workload.plugin;
    record.planned = true;
    record.optional = workload.optional;
    record.drills = workload.inject.fault != ATOMBURN_FAULT_NONE;
    record.forces = workload.force;
    const auto rack = plan.racks.find(workload.name);
    record.stages = rack == plan.racks.end() ? 0 : rack->second.stages();
  }
  return unchanged;
}

void AdoptParts(State& state, const Plan& plan) {
  for (auto& [name, record] : state.parts) {
    record.dirty = true;
    record.present = record.planned = false;
    const bool looked_for = plan.surveyed.contains({HostOf(name), record.finder});
    record.missing |= record.tested && looked_for && !plan.parts.contains(name);
  }
  for (const auto& [name, found] : plan.parts) {
    PartRecord& record = Touch(state.parts, name);
    const std::string serial = std::exchange(record.identity, found.identity).serial;
    // Some serial numbers only root can read.
    if (found.identity.serial.empty()) record.identity.serial = serial;
    if (!serial.empty() && record.identity.serial != serial) {
      spdlog::warn("{} was replaced, so its stress time starts again", Printable(name));
      RestartPart(state, name);
      ForgetRoutes(state, name);
    }
    record.finder = found.finder;
    record.present = true;
    record.planned = found.planned;
  }
}

// For a site that has been tested, and that the same config can no longer test, as when a port is
// down.
void NoticeLoss(State& state, const Site& site) {
  const auto planned = [&](const std::string& part) { return state.parts.at(part).planned; };
  if (site.parts.size() == 1 || !site.hosts.empty()) {
    for (const std::string& part : site.parts) {
      // A socket may only have stood in for a device that has now come up.
      if (!planned(part) && KindOf(part) != "cpu") Touch(state.parts, part).missing = true;
    }
  } else if (site.parts.size() == 2 && std::ranges::all_of(site.parts, planned)) {
    const std::string link = LinkName(site.parts[0], site.parts[1]);
    if (!std::ranges::contains(state.overview.missing_links, link))
      state.overview.missing_links.push_back(link);
  }
}

// `fresh` says what the case is now, and the site knows what has come of it so far.
void Merge(SiteRecord& site, Symbol matrix, CaseRecord fresh) {
  CaseRecord& known = site.cases[matrix];
  fresh.totals = known.totals;
  fresh.retry = known.retry;
  if (known.outcome > Outcome::kPass ||
      (fresh.runnable && (known.outcome == Outcome::kPass || known.Unanswered()))) {
    fresh.outcome = known.outcome;
    fresh.reason = known.reason;
  }
  if (!known.planned || known.runnable != fresh.runnable || known.forced != fresh.forced ||
      known.once != fresh.once || known.outcome != fresh.outcome || known.reason != fresh.reason ||
      known.note != fresh.note) {
    site.TouchCase(matrix);
  }
  known = fresh;
}

// In whichever stage, if the site spans hosts.
Cases PlannedAt(const Plan& plan, const Site& site) {
  if (site.hosts.empty()) return plan.sites.contains(site) ? plan.sites.at(site) : Cases();
  return plan.racks.contains(site.workload) ? plan.racks.at(site.workload).CasesAt(site) : Cases();
}

bool WasSurveyed(const Plan& plan, const Site& site) {
  const std::string& plugin = plan.config.Find(site.workload)->plugin;
  return std::ranges::all_of(
      site.parts, [&](auto& part) { return plan.surveyed.contains({HostOf(part), plugin}); });
}

// Brings the sites that are known already into line with the plan.
void ReviewSites(State& state, const Plan& plan, const std::set<std::string>& unchanged) {
  for (auto& [site, record] : state.sites) {
    const Cases planned = PlannedAt(plan, site);
    if (unchanged.contains(site.workload)) {
      // A survey that failed says nothing, and the next must still know what was tested.
      if (!WasSurveyed(plan, site)) continue;
      if (record.AnyCase(&CaseRecord::Proven) && !AnyIsRunnable(planned)) NoticeLoss(state, site);
    }
    for (auto& [matrix, each] : record.cases) {
      if (planned.contains(matrix)) {
        Merge(record, matrix, planned.at(matrix));
      } else if (each.planned) {
        each.planned = each.runnable = false;
        record.TouchCase(matrix);
      }
      each.retry = each.Unanswered();
    }
    // A workload that is taken out and put back, as a drill is, does not wait for its `every`.
    if (record.last_turn > 0 && plan.config.Find(site.workload) == nullptr) {
      record.last_turn = 0;
      record.dirty = true;
    }
  }
}

}  // namespace

std::vector<Site> AdoptSites(State& state, Sites sites) {
  std::vector<Site> names;
  for (; !sites.empty(); sites.erase(sites.begin())) {
    const auto& [site, cases] = *sites.begin();
    names.push_back(site);
    SiteRecord& record = Touch(state.sites, site);
    auto& ops = Touch(state.workloads, site.workload).ops;
    for (const auto& [matrix, fresh] : cases) {
      Merge(record, matrix, fresh);
      if (fresh.runnable) ops.try_emplace(MatrixValue(matrix.text(), "op"));
    }
  }
  return names;
}

std::vector<Site> AdoptPlan(State& state, Plan& plan) {
  Overview& overview = state.overview;
  overview.host = ThisHost();
  overview.config_file = plan.config.file;
  overview.target_seconds = plan.config.duration;
  overview.expect = plan.config.expect;
  overview.gaps = plan.gaps;
  overview.versions = plan.versions;
  overview.finished = false;

  const std::set<std::string> unchanged = AdoptWorkloads(state, plan);
  AdoptParts(state, plan);
  ReviewSites(state, plan, unchanged);
  return AdoptSites(state, std::move(plan.sites));
}

void ForgetPasses(State& state) {
  for (auto& [name, workload] : state.workloads) workload.stages_played = 0;
  for (auto& [site, record] : state.sites) record.ForgetPasses();
}

}  // namespace atomburn
