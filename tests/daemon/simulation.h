// A described machine and a simulated clock, on which the scheduler runs for weeks in a moment.
#ifndef TESTS_DAEMON_SIMULATION_H_
#define TESTS_DAEMON_SIMULATION_H_

#include <functional>
#include <list>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "daemon/schedule/scheduler.h"
#include "daemon/verdict/verdict.h"

namespace atomburn {

inline constexpr double kMinute = 60, kHour = 3600, kDay = 86400;

// Its plugin has the keys `op` (add, min, xor) and `agents` (one, pairs, all).
Config ConfigFrom(const std::string& yaml);

struct Machine {
  int parts = 1;  // gpu:0 and so on, on each host.
  std::string serial = "first";
  std::string broken_link;
  std::string down;      // A part that is there, but can run nothing; on any host, if it has none.
  std::string replaced;  // A part with another serial number.
  bool survey_fails = false;

  Plan Survey(const Config& config, const Strings& only = {}, const Strings& skip = {},
              const std::string& site = "") const;
};

class Simulation {
 public:
  struct Turn {
    Assignment job;
    Now began;
  };

  explicit Simulation(const std::string& yaml, Machine machine = {}, bool finite = false);

  // A new daemon on the same state.
  void Restart();
  void Reload(const std::string& yaml);
  void SurveyAgain();
  void Run(double seconds);

  Verdict verdict() const { return Judge(state).verdict; }
  double StressOf(const std::string& part) const { return state.parts.at(part).stress_seconds; }
  bool Finished() const { return scheduler_->Finished(now()); }
  Now now() const { return Now::At(steady, wall); }

  State state;
  Machine machine;
  double steady = 1000;
  double wall = 1772323200;  // 2026-03-01, at midnight in UTC.
  double idle_step = 30;     // How far the clock goes when no job ends.
  std::vector<Turn> turns;
  std::function<double(const Site&)> violation_chance = [](const Site&) {
    return 0;
  };  // In a round.
  std::function<bool(const Site&)> crashes = [](const Site&) { return false; };
  std::function<bool(const Site&)> unreachable = [](const Site&) { return false; };
  // Its worker stays, once it has ended, for as long as this holds.
  std::function<bool(const Site&)> unkillable = [](const Site&) { return false; };

 private:
  struct Running {
    Assignment job;
    double ends;
  };

  void Finish(const Assignment& job, bool stopped);
  void ReleaseWorkers();

  Config config_;
  bool finite_;
  std::optional<Scheduler> scheduler_;
  std::list<Running> running_;
  std::list<Assignment> ended_;  // And not yet released.
  std::mt19937 random_{1};
};

}  // namespace atomburn

#endif  // TESTS_DAEMON_SIMULATION_H_
