#include "daemon/cli/output.h"
#include "daemon/cli/setup.h"
#include "daemon/store/store.h"

namespace atomburn {
namespace {

// A daemon commits every second.
constexpr double kStaleSeconds = 30;

}  // namespace

int ReportCommand(const Options& options) {
  CheckOutputs(options);
  Store store = Store::Visit(StateDirOf(options), false);
  State& state = store.state();
  const double age = Now::Read().wall - state.overview.last_time;
  if (store.has_other_owner() && state.overview.last_time > 0 && age > kStaleSeconds) {
    state.store_problem =
        fmt::format("the daemon has saved nothing for {}; see its log", HumanSeconds(age));
  }
  const Report report(state, state.overview.last_time - state.overview.first_time);
  if (options.command == "status") {
    Show(options, fmt::format("{}daemon: {}\n", TextSummary(report),
                              store.has_other_owner() ? "running" : "stopped"));
  } else if (options.json.empty() && options.ocp.empty() && options.html.empty()) {
    Show(options, TextReport(report));
  }
  WriteReports(options, report);
  return kExitPass;
}

}  // namespace atomburn
