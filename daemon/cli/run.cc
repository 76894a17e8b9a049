#include <spdlog/spdlog.h>

#include <csignal>
#include <limits>

#include "daemon/cli/output.h"
#include "daemon/cli/progress.h"
#include "daemon/cli/setup.h"
#include "daemon/config/values.h"
#include "daemon/metrics/server.h"
#include "daemon/supervisor/supervisor.h"

namespace atomburn {
namespace {

constexpr double kCleanUpSeconds = 4;

class Run {
 public:
  explicit Run(const Options& options) : options_(options) {
    if (options.deadline.empty()) return;
    const double deadline = ParseOption("--deadline", options.deadline, ParseDuration);
    clean_up_ = std::min(kCleanUpSeconds, deadline / 8);
    // Half as long again is left for the reports.
    stop_at_ = options.started + deadline - 1.5 * clean_up_;
  }

  int Execute() {
    try {
      Stress();
    } catch (const Interrupted& why) {
      store_.state().overview.gaps.emplace_back(why.what());
    }
    if (supervisor_) supervisor_->Stop(clean_up_);
    store_.state().overview.finished = true;
    store_.Commit();

    const Report report(store_.state(), SteadySeconds() - options_.started);
    Show(options_, TextSummary(report));
    WriteReports(options_, report);
    return ExitCode(report.judgement.verdict);
  }

 private:
  void ThrowIfInterrupted() {
    // Under nohup, a hang-up is not meant for us.
    if (pool_.stop_requested() || (pool_.TakeHangUp() && std::signal(SIGHUP, SIG_IGN) != SIG_IGN)) {
      throw Interrupted("the run was interrupted");
    }
    if (TimeToWait() <= 0) throw Interrupted("the deadline came before the run had finished");
  }

  double TimeToWait() const { return std::min(stop_at_ - SteadySeconds(), 0.25); }

  void Stress() {
    const uint64_t seed = SeedOf(options_);
    Surveyor surveyor(pool_, [&] {
      pool_.Poll(TimeToWait());
      ThrowIfInterrupted();
    });
    const auto [config, filter] =
        LoadSetup(options_, surveyor, options_.hosts.empty() ? "quick" : "rack");
    if (!options_.state_dir.empty()) store_ = Store::Own(config.state_dir, config.volatile_state);
    if (store_.state().overview.served) {
      throw UsageError(config.state_dir +
                       " holds the state of `serve`; give `run` a folder of its own");
    }
    if (!options_.listen.empty()) server_.emplace(config.listen);
    if (store_.state().overview.paused)
      spdlog::warn("this state is paused; `atomburn resume` goes on");
    for (const Workload& workload : config.workloads) {
      if (workload.window && workload.window->SecondsLeft(Now::Read().second_of_day) == 0) {
        spdlog::warn("workload '{}' waits for its window to open", workload.name);
      }
    }
    Plan plan = surveyor.Survey(config, filter);
    supervisor_.emplace(pool_, store_, true, seed, [&](const State& state) {
      if (server_) server_->Publish(TakeSnapshot(state, Judge(state), true));
    });
    supervisor_->Adopt(std::move(plan));

    Progress progress;
    const Scheduler& scheduler = supervisor_->scheduler();
    while (!scheduler.Finished(Now::Read())) {
      const double left = scheduler.SecondsLeft(Now::Read());
      progress.Show(store_.state(), left);
      supervisor_->Tick(left > 0 ? std::min(left, TimeToWait()) : TimeToWait());
      ThrowIfInterrupted();
    }
  }

  const Options& options_;
  double clean_up_ = kCleanUpSeconds;
  double stop_at_ = std::numeric_limits<double>::infinity();
  Pool pool_;
  Store store_;
  std::optional<MetricsServer> server_;
  std::optional<Supervisor> supervisor_;
};

}  // namespace

int RunCommand(const Options& options) {
  CheckOutputs(options);
  return Run(options).Execute();
}

}  // namespace atomburn
