#include <spdlog/spdlog.h>

#include <ctime>

#include "daemon/base/names.h"
#include "daemon/cli/setup.h"
#include "daemon/metrics/server.h"
#include "daemon/report/report.h"
#include "daemon/supervisor/supervisor.h"

// From libsystemd, whose package has no headers.
extern "C" int sd_notify(int unset_environment, const char* state);

namespace atomburn {
namespace {

constexpr double kStopSeconds = 3.5;
// While hardware is lacking, since ports and hosts come up late.
constexpr double kSurveyAgainEvery = 120;

// Every host of a rack has the same config, and one of them launches what spans them.
void DropOthersWorkloads(Config& config) {
  std::erase_if(config.workloads, [](const Workload& workload) {
    if (workload.hosts.size() < 2 || IsThisHost(workload.hosts[0]) || IsLoopback(workload.hosts[0]))
      return false;
    spdlog::info("workload '{}' is left to its first host, {}", workload.name, workload.hosts[0]);
    return true;
  });
}

class Service {
 public:
  explicit Service(const Options& options) : options_(options) {}

  void Serve() {
    try {
      Start();
      while (true) {
        Pump();
        if (pool_.TakeHangUp()) Reload();
        if (lacks_hardware_ && SteadySeconds() >= next_survey_ && !store_.state().overview.paused)
          SurveyAgain();
      }
    } catch (const Interrupted&) {
      sd_notify(0, "STOPPING=1");
      if (supervisor_) supervisor_->Stop(kStopSeconds);
      spdlog::info("stopped");
    }
  }

 private:
  // The watchdog is fed here alone, so it bites if the loop stalls.
  void Pump() {
    supervisor_ ? supervisor_->Tick() : pool_.Poll(0.25);
    if (pool_.stop_requested()) throw Interrupted("stopped");
    if (SteadySeconds() < next_notice_) return;
    next_notice_ = SteadySeconds() + 0.5;
    sd_notify(0, ("WATCHDOG=1\nSTATUS=" + status_).c_str());
  }

  Setup Load() {
    Surveyor surveyor(pool_, [&] { Pump(); });
    Setup setup = LoadSetup(options_, surveyor);
    DropOthersWorkloads(setup.config);
    return setup;
  }

  Plan Survey(const Setup& setup) {
    Plan plan = Surveyor(pool_, [&] { Pump(); }).Survey(setup.config, setup.filter);
    next_survey_ = SteadySeconds() + kSurveyAgainEvery;
    return plan;
  }

  void Start() {
    const uint64_t seed = SeedOf(options_);
    setup_ = Load();
    const Config& config = setup_.config;
    store_ = Store::Own(config.state_dir, config.volatile_state);
    server_.emplace(config.listen);
    Plan plan = Survey(setup_);
    supervisor_.emplace(pool_, store_, false, seed, [&](const State& state) { Publish(state); });
    supervisor_->Adopt(std::move(plan));
    spdlog::info("serving metrics on {}:{}, with state in {}", config.listen.host,
                 config.listen.port, config.state_dir);
    sd_notify(0, "READY=1");
  }

  void Reload() {
    tzset();
    try {
      Setup setup = Load();
      if (setup.config.listen != setup_.config.listen ||
          setup.config.state_dir != setup_.config.state_dir) {
        throw UsageError("`listen` and `state_dir` change only with a restart");
      }
      Plan plan = Survey(setup);
      setup_ = std::move(setup);
      reload_succeeded_ = true;
      supervisor_->Adopt(std::move(plan));
      spdlog::info("reloaded {}", options_.config);
    } catch (const UsageError& error) {
      reload_succeeded_ = false;
      spdlog::error("the reload failed, and the old schedule goes on:\n{}", error.what());
      supervisor_->Commit();
    }
  }

  void SurveyAgain() {
    next_survey_ = SteadySeconds() + kSurveyAgainEvery;
    try {
      supervisor_->Adopt(Survey(setup_));
    } catch (const UsageError& error) {
      spdlog::error("{}", error.what());
    }
  }

  void Publish(const State& state) {
    const Judgement judgement = Judge(state);
    server_->Publish(TakeSnapshot(state, judgement, reload_succeeded_));
    lacks_hardware_ = judgement.lacks_hardware;
    const std::string why = judgement.reasons.empty() ? "" : "; " + Printable(judgement.reasons[0]);
    if (std::exchange(verdict_, judgement.verdict) != judgement.verdict)
      spdlog::info("verdict: {}{}", Name(verdict_), why);
    status_ =
        fmt::format("{}{}; {} of stress on every part; cases: {}{}", Name(verdict_),
                    state.overview.paused ? ", paused" : "", HumanSeconds(judgement.stress_seconds),
                    CoverageText(judgement.coverage), why);
  }

  const Options& options_;
  Pool pool_;
  Setup setup_;
  Store store_;
  std::optional<MetricsServer> server_;
  std::optional<Supervisor> supervisor_;
  Verdict verdict_ = Verdict::kRunning;
  std::string status_ = "looking for parts";
  bool reload_succeeded_ = true, lacks_hardware_ = false;
  double next_notice_ = 0, next_survey_ = 0;
};

}  // namespace

int ServeCommand(const Options& options) {
  Service(options).Serve();
  return kExitPass;
}

}  // namespace atomburn
