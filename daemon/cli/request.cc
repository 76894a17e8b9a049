#include "daemon/cli/output.h"
#include "daemon/cli/setup.h"
#include "daemon/verdict/requests.h"

namespace atomburn {

int RequestCommand(const Options& options) {
  Store store = Store::Visit(StateDirOf(options), true);
  State& state = store.state();
  const Request request{options.drills ? "clear-drills" : options.command,
                        options.part.empty() ? "" : KnownThing(state, options.part)};
  const auto carry_out = [&](const Request& each) { CarryOut(each, state, Now::Read().wall); };
  if (store.has_other_owner()) {
    store.Submit(request);
    carry_out(request);  // On our copy, to show what comes of it.
  } else {
    store.TakeRequests(carry_out);
    carry_out(request);
    store.Commit();
    if (!state.store_problem.empty()) return kExitIncomplete;
  }
  Show(options,
       fmt::format("{}: done; the verdict is {}\n", options.command, Name(Judge(state).verdict)));
  return kExitPass;
}

}  // namespace atomburn
