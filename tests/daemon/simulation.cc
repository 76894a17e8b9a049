#include "tests/daemon/simulation.h"

#include <spdlog/spdlog.h>

#include "daemon/base/names.h"
#include "daemon/config/reader.h"
#include "daemon/store/history.h"

namespace atomburn {
namespace {

constexpr double kShortRound = 0.01;

PluginInfo Lookup(const std::string& name, const Strings& /*plugin_path*/) {
  if (name != "gpu") throw UsageError("there is no plugin '" + name + "'");
  return {"gpu",
          "gpu.so",
          "",
          {{"op", "", {"add", "min", "xor"}, {"add"}},
           {"agents", "", {"one", "pairs", "all"}, {"one"}}}};
}

std::vector<Strings> GroupsOf(const Strings& parts, const std::string& agents) {
  if (agents == "all") return {parts};
  std::vector<Strings> groups;
  for (const std::string& a : parts) {
    if (agents == "one") groups.push_back({a});
    for (const std::string& b : parts) {
      if (agents == "pairs" && a != b) groups.push_back({a, b});
    }
  }
  if (agents == "pairs" && parts.size() > 2) groups.push_back(parts);
  return groups;
}

}  // namespace

Config ConfigFrom(const std::string& yaml) {
  return ParseConfig(yaml, "test.yaml", "/etc", Lookup);
}

Plan Machine::Survey(const Config& config, const Strings& only, const Strings& skip) const {
  Planner planner(config, Filter(only, skip, config, {Lookup("gpu", {})}));
  Strings names;
  for (int i = 0; i < parts; ++i) names.push_back("gpu:" + std::to_string(i));
  for (const Workload& workload : planner.workloads()) {
    for (const std::string& host : workload.hosts.empty() ? Strings{""} : workload.hosts) {
      for (const std::string& name : names)
        planner.AddPart(host, "gpu", {.name = name, .serial = serial});
      for (const std::string& op : workload.matrix.at("op")) {
        for (const std::string& agents : workload.matrix.at("agents")) {
          DescribedCase described{.matrix = MatrixText({{"op", op}, {"agents", agents}}),
                                  .reason = "no such hardware",
                                  .flags = ATOMBURN_CASE_SPANS_HOSTS,
                                  .faults = 1 << ATOMBURN_FAULT_LOST};
          for (const Strings& group :
               parts == 0 ? std::vector<Strings>(1) : GroupsOf(names, agents)) {
            const bool cut = !broken_link.empty() && Involves(group, broken_link);
            described.parts = group;
            described.support = group.empty() || cut ? ATOMBURN_UNAVAILABLE : ATOMBURN_PROMISED;
            planner.AddCase(host, workload, described);
          }
        }
      }
      planner.EndSurvey(host, "gpu", "");
    }
  }
  return planner.Finish();
}

Simulation::Simulation(const std::string& yaml, Machine machine, bool finite)
    : machine(std::move(machine)), config_(ConfigFrom(yaml)), finite_(finite) {
  spdlog::set_level(spdlog::level::off);
  Restart();
}

void Simulation::Restart() {
  for (const Running& running : std::exchange(running_, {})) Finish(running.job, true);
  scheduler_.emplace(state, finite_, 1);
  scheduler_->Adopt(machine.Survey(config_), now());
}

void Simulation::Reload(const std::string& yaml) {
  config_ = ConfigFrom(yaml);
  scheduler_->Adopt(machine.Survey(config_), now());
}

void Simulation::Run(double seconds) {
  for (const double end = steady + seconds; steady < end && (!finite_ || !Finished());) {
    for (const Assignment& job : scheduler_->Next(now())) {
      const double length = std::min(job.order.seconds, job.order.max_rounds * kShortRound);
      running_.push_back({job, steady + std::max(crashes(job.site) ? 0 : length, kShortRound)});
      turns.push_back({job, now()});
    }
    double next = std::min(end, steady + idle_step);
    for (const Running& running : running_) next = std::min(next, running.ends);
    wall += next - steady;
    steady = next;
    std::erase_if(running_, [&](const Running& running) {
      const bool stopped = running.ends > steady;
      if (stopped && !scheduler_->MustStop(running.job, now())) return false;
      Finish(running.job, stopped);
      return true;
    });
  }
  state.overview.finished = finite_ && Finished();
}

// As a worker would: visits of at most 2 s, in turn.
void Simulation::Finish(const Assignment& job, bool stopped) {
  const Order& order = job.order;
  JobEnd end{.incident = crashes(job.site), .stopped = stopped};
  const double seconds = steady - job.began;
  const double visit =
      order.short_rounds ? kShortRound : std::min(2.0, seconds / order.cases.size());
  const size_t visits = std::max<size_t>(order.cover, std::llround(seconds / visit));
  for (size_t i = 0; !end.incident && i < visits && end.totals.violations < order.max_violations;
       ++i) {
    const std::string& matrix = order.cases[i % order.cases.size()].matrix;
    const bool violated = std::bernoulli_distribution(violation_chance(job.site))(random_);
    const Totals totals{.rounds = 1, .violations = violated, .operations = 1000, .seconds = visit};
    RecordRounds(state, job.site, matrix, totals, Cause::kReal, wall);
    if (violated)
      RecordFinding(state, {.site = job.site, .matrix = matrix, .culprits = job.site.parts}, wall);
    if (job.purpose == Assignment::kTurn) state.sites.at(job.site).cursor = Symbol(matrix);
    end.totals += totals;
  }
  if (end.incident) {
    RecordFinding(state,
                  {Trouble::kCrash, Cause::kReal, job.site, order.cases[0].matrix, job.site.parts},
                  wall);
  }
  scheduler_->Ended(job, end, now());
  scheduler_->Release(job);
}

}  // namespace atomburn
