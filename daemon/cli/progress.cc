#include "daemon/cli/progress.h"

#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <numeric>

#include "daemon/base/system.h"
#include "daemon/verdict/verdict.h"

namespace atomburn {
namespace {

constexpr char kEraseLine[] = "\r\033[K";

bool OnTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

void SetUpLogging() {
  spdlog::set_default_logger(spdlog::stderr_logger_st("atomburn"));
  const bool journal = std::getenv("JOURNAL_STREAM") != nullptr;  // It adds the time itself.
  spdlog::set_pattern(
      fmt::format("{}{}%l: %v", OnTerminal() ? kEraseLine : "", journal ? "" : "%H:%M:%S "));
}

Progress::Progress() : began_(SteadySeconds()), last_time_(began_) {}

Progress::~Progress() {
  if (OnTerminal()) std::fputs(kEraseLine, stderr);
}

void Progress::Show(const State& state, double seconds_left) {
  static const bool live = OnTerminal();
  const double now = SteadySeconds();
  if (shown_ && now - last_time_ < (live ? 0.5 : std::clamp((now - began_) / 4, 5.0, 300.0)))
    return;

  const Coverage coverage = Judge(state).coverage;
  const uint64_t runnable =
      std::reduce(coverage.begin(), coverage.end()) - coverage[Index(Outcome::kUnsupported)];
  const uint64_t unreached = coverage[Index(Outcome::kUnreached)];
  const uint64_t done = runnable - unreached;
  uint64_t operations = 0, violations = 0;
  for (const auto& [name, workload] : state.workloads) {
    for (const auto& [op, totals] : workload.ops) {
      operations += totals.operations;
      violations += std::reduce(totals.violations.begin(), totals.violations.end());
    }
  }
  if (seconds_left == 0 && done > 0) seconds_left = (now - began_) * unreached / done;
  const double rate = shown_ ? (operations - last_operations_) / (now - last_time_) : 0;
  const std::string line =
      fmt::format("{}/{} cases, {} operations/s, {} violations{}", done, runnable, HumanCount(rate),
                  violations, seconds_left > 0 ? ", " + HumanSeconds(seconds_left) + " left" : "");
  if (live) {
    std::fputs((kEraseLine + line).c_str(), stderr);
  } else {
    spdlog::info("{}", line);
  }
  shown_ = true;
  last_time_ = now;
  last_operations_ = operations;
}

}  // namespace atomburn
