#include <gmock/gmock.h>

#include "daemon/schedule/plan.h"
#include "tests/daemon/simulation.h"

namespace atomburn {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

DescribedCase Working(const std::string& port) {
  return {.matrix = "op=add", .parts = {port}, .flags = ATOMBURN_CASE_SPANS_HOSTS};
}

DescribedCase Lacking(const std::string& port) {
  return {.matrix = "op=add", .reason = "no add", .parts = {port}, .support = ATOMBURN_UNAVAILABLE};
}

DescribedCase Idle(const std::string& port, const std::string& reason = "down") {
  return {.reason = reason, .parts = {port}, .support = ATOMBURN_UNAVAILABLE};
}

// The gaps in an optional workload on three hosts, of which the first two are alike.
Strings Gaps(const std::vector<DescribedCase>& others, const std::vector<DescribedCase>& n3) {
  const Config config =
      ConfigFrom("workloads: [{name: a, plugin: gpu, hosts: 'n[1-3]', optional: true}]");
  Planner planner(config, Filter({}, {}, "", config, {}));
  const Workload& workload = planner.workloads()[0];
  for (const std::string& host : workload.hosts) {
    for (const DescribedCase& each : host == "n3" ? n3 : others)
      planner.AddCase(host, workload, each);
    planner.EndSurvey(host, "gpu", "");
  }
  return planner.Finish().gaps;
}

TEST(OptionalRack, ExcusesAHostThatLacksTheOperations) {
  EXPECT_THAT(Gaps({Working("nic:a/1")}, {Lacking("nic:a/1")}), IsEmpty());
}

TEST(OptionalRack, DoesNotExcuseOneWhoseOtherPortIsDown) {
  EXPECT_THAT(Gaps({Lacking("nic:a/1"), Working("nic:b/1")}, {Lacking("nic:a/1"), Idle("nic:b/1")}),
              ElementsAre(HasSubstr("host n3 has no part for workload 'a' (n3/nic:b/1: down)")));
}

TEST(OptionalRack, IsExcusedIfEveryHostLacksTheOperationsAndHasASparePort) {
  const std::vector host = {Lacking("nic:a/1"), Idle("nic:b/1")};
  EXPECT_THAT(Gaps(host, host), IsEmpty());
}

TEST(OptionalRack, NamesEveryIdlePortWithItsOwnReason) {
  const std::vector idle = {Idle("nic:a/1", "no atomics"), Idle("nic:b/1"), Idle("nic:b/2")};
  const auto names_them = HasSubstr("(n3/nic:b/1, n3/nic:b/2: down. n3/nic:a/1: no atomics)");
  EXPECT_THAT(Gaps({Working("nic:b/1")}, idle), ElementsAre(names_them));
  EXPECT_THAT(Gaps({}, idle), ElementsAre(names_them));
}

}  // namespace
}  // namespace atomburn
