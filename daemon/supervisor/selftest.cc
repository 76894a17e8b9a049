#include "daemon/supervisor/selftest.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <set>

#include "daemon/base/names.h"
#include "daemon/schedule/assignment.h"

namespace atomburn {
namespace {

constexpr double kHangTimeout = 1;

std::pair<std::string, std::string> RowOf(const Site& site, const std::string& matrix) {
  const std::string op = MatrixValue(matrix, "op");
  return {site.workload, op.empty() ? MatrixValue(matrix, "test") : op};
}

void Mark(Selftest& result, const Site& site, const Cases& cases, const std::string& matrix,
          const Message& trial) {
  const std::string where = fmt::format("{} ({}) with seed {}", site.workload, matrix, trial.seed);
  if (trial.fault == ATOMBURN_FAULT_NONE) {
    if (trial.caught) result.alarms.push_back(fmt::format("{}: {}", where, trial.text));
    return;
  }
  Score& score = result.rows[RowOf(site, matrix)][trial.fault];
  if (trial.caught) {
    ++score.caught;
  } else if ((cases.at(Symbol(matrix)).blind_faults >> trial.fault & 1) != 0) {
    ++score.blind;
  } else if (++score.missed == 1) {
    result.misses.push_back(fmt::format("'{}' in {}", FaultNames().at(trial.fault), where));
  }
}

Errand PlantFaults(Selftest& result, const Assignment& job, const Cases& cases) {
  const auto on_message = [&result, job, &cases](const Message& message) {
    const std::string& matrix = job.order.cases[message.index].matrix;
    if (message.type == Message::kTrial) Mark(result, job.site, cases, matrix, message);
  };
  const auto on_end = [&result, name = job.site.workload](const Ending& ending) {
    if (ending.trouble) result.problems.push_back(fmt::format("{}: {}", name, Summary(ending)));
    spdlog::info("planted faults in {}", Printable(name));
  };
  return {job.order, {on_message, on_end}};
}

// These two test the supervisor, so each plugin gets them once.
Errand PlantIncident(Selftest& result, Assignment job, AtomburnFault fault) {
  job.order.task = Order::kStress;
  job.order.inject = {.fault = fault};
  if (fault == ATOMBURN_FAULT_HANG) job.order.timeout = kHangTimeout;
  const auto on_end = [&result, fault,
                       row = RowOf(job.site, job.order.cases[0].matrix)](const Ending& ending) {
    const bool caught =
        ending.trouble == (fault == ATOMBURN_FAULT_HANG ? Trouble::kHang : Trouble::kCrash);
    ++(caught ? result.rows[row][fault].caught : result.rows[row][fault].missed);
    if (!caught)
      result.misses.push_back(
          fmt::format("'{}' in {}: {}", FaultNames()[fault], row.first, ending.message));
  };
  return {job.order, {{}, on_end}};
}

}  // namespace

Selftest RunSelftest(Surveyor& surveyor, const Plan& plan, uint64_t seed, uint64_t rounds) {
  Selftest result{.problems = plan.gaps};
  std::vector<Errand> faults, incidents;
  std::map<std::string, std::set<Symbol>> taken;  // By workload.
  std::set<std::string> plugins;
  for (const auto& [site, cases] : plan.sites) {
    Assignment job = Assignment::For(*plan.config.Find(site.workload), site);
    for (const auto& [matrix, record] : cases) {
      if (!record.runnable) result.skipped.emplace(site.workload, record.reason.text());
      if (!record.runnable || record.forced || record.faults == 0) continue;
      if (taken[site.workload].insert(matrix).second) job.AddCase(matrix, record);
    }
    if (job.order.cases.empty()) continue;
    job.order.task = Order::kSelftest;
    job.order.seed = std::exchange(seed, seed + kJobSeedStep);
    job.order.max_rounds = rounds;
    faults.push_back(PlantFaults(result, job, cases));
    if (!plugins.insert(plan.config.Find(site.workload)->plugin).second) continue;
    for (const AtomburnFault fault : {ATOMBURN_FAULT_HANG, ATOMBURN_FAULT_CRASH}) {
      incidents.push_back(PlantIncident(result, job, fault));
    }
  }
  std::erase_if(result.skipped, [&](const auto& entry) { return taken.contains(entry.first); });
  if (faults.empty()) result.problems.emplace_back("no case that takes a fault can run here");
  surveyor.Await(std::move(faults), 1);
  surveyor.Await(std::move(incidents), 2);
  return result;
}

}  // namespace atomburn
