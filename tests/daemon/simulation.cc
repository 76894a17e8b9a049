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

Plan Machine::Survey(const Config& config, const Strings& only, const Strings& skip,
                     const std::string& site) const {
  Planner planner(config, Filter(only, skip, site, config, {Lookup("gpu", {})}));
  Strings names;
  for (int i = 0; i < parts; ++i) names.push_back("gpu:" + std::to_string(i));
  for (const Workload& workload : planner.workloads()) {
    for (const std::string& host : workload.hosts.empty() ? Strings{""} : workload.hosts) {
      if (survey_fails) {
        planner.EndSurvey(host, "gpu", "no answer");
        continue;
      }
      for (const std::string& name : names)
        planner.AddPart(host, "gpu", {.name = name, .serial = name == replaced ? "new" : serial});
      for (const std::string& op : workload.matrix.at("op")) {
        for (const std::string& agents : workload.matrix.at("agents")) {
          DescribedCase described{.reason = "no such hardware", .faults = 1 << ATOMBURN_FAULT_LOST};
          for (const Strings& group :
               parts == 0 ? std::vector<Strings>(1) : GroupsOf(names, agents)) {
            const auto is_down = [&](auto& part) { return NamesPart(down, PartOn(host, part)); };
            const bool idle = std::ranges::any_of(group, is_down);
            const bool cut = idle || (!broken_link.empty() && Involves(group, broken_link));
            described.matrix = idle ? "" : MatrixText({{"op", op}, {"agents", agents}});
            described.flags = cut ? 0 : ATOMBURN_CASE_SPANS_HOSTS;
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
  ended_.clear();
  state.stuck.clear();
  scheduler_.emplace(state, finite_, 1);
  SurveyAgain();
}

void Simulation::Reload(const std::string& yaml) {
  config_ = ConfigFrom(yaml);
  SurveyAgain();
}

void Simulation::SurveyAgain() { scheduler_->Adopt(machine.Survey(config_), now()); }

void Simulation::Run(double seconds) {
  for (const double end = steady + seconds; steady < end && (!finite_ || !Finished());) {
    for (const Assignment& job : scheduler_->Next(now())) {
      const double length = std::min(job.order.seconds, job.order.max_rounds * kShortRound);
      const bool at_once = crashes(job.site) || unreachable(job.site);
      running_.push_back({job, steady + std::max(at_once ? 0 : length, kShortRound)});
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
    ReleaseWorkers();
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
  const bool plays = !end.incident && !unreachable(job.site);
  for (size_t i = 0; plays && i < visits && end.totals.violations < order.max_violations; ++i) {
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
  } else if (!plays) {
    for (const OrderedCase& each : order.cases)
      end.incident |= RecordUnsupported(state, job.site, each.matrix, "not reachable", wall);
  }
  scheduler_->Ended(job, end, now());
  ended_.push_back(job);
}

void Simulation::ReleaseWorkers() {
  std::erase_if(ended_, [&](const Assignment& job) {
    if (unkillable(job.site)) return false;
    scheduler_->Release(job);
    return true;
  });
}

}  // namespace atomburn
