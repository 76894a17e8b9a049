// planning HOSTS
// Plans the first turn of a rack whose described hosts have 8 NICs and 8 cases each.
#include <fmt/format.h>

#include "daemon/schedule/scheduler.h"

namespace atomburn {
namespace {

constexpr int kNics = 8, kCases = 8;

void PlanFirstTurn(int hosts) {
  Config config{.workloads = {{.name = "rack", .plugin = "rdma"}}};
  for (int host = 0; host < hosts; ++host)
    config.workloads[0].hosts.push_back(fmt::format("node{}", host));

  Planner planner(config, {});
  const Workload& workload = planner.workloads()[0];
  for (const std::string& host : workload.hosts) {
    for (int nic = 0; nic < kNics; ++nic) {
      const std::string part = fmt::format("nic:0000:0{}:00.0/1", nic);
      planner.AddPart(host, "rdma", {.name = part});
      for (int i = 0; i < kCases; ++i) {
        planner.AddCase(host, workload,
                        {.matrix = fmt::format("depth={} op=add", i),
                         .parts = {part},
                         .flags = ATOMBURN_CASE_SPANS_HOSTS});
      }
    }
    planner.EndSurvey(host, "rdma", "");
  }
  State state;
  Scheduler scheduler(state, false, 1);
  scheduler.Adopt(planner.Finish(), Now::Read());
  fmt::println("{} jobs", scheduler.Next(Now::Read()).size());
}

}  // namespace
}  // namespace atomburn

int main(int count, char** words) try {
  if (count != 2) throw std::invalid_argument("usage: planning HOSTS");
  atomburn::PlanFirstTurn(std::stoi(words[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
