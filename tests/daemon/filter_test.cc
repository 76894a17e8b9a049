#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/daemon/scenarios.h"

namespace atomburn {
namespace {

using testing::ElementsAre;

TEST(Filter, ASiteIsExactlyItsPartsInTheirOrder) {
  const Machine machine{.parts = 3};
  const Config local =
      ConfigFrom("workloads: [{name: a, plugin: gpu, matrix: {agents: [one, pairs]}}]");
  const Sites sites = machine.Survey(local, {}, {}, "gpu:2,gpu:0").sites;
  ASSERT_EQ(sites.size(), 1);
  EXPECT_THAT(sites.begin()->first.parts, ElementsAre("gpu:2", "gpu:0"));

  const Plan plan =
      machine.Survey(ConfigFrom(kRack), {}, {}, "n1/gpu:1,n2/gpu:1,n3/gpu:1,n4/gpu:1");
  ASSERT_EQ(plan.racks.at("a").stages(), 1);
  const Sites stage = plan.racks.at("a").Stage(0);
  ASSERT_EQ(stage.size(), 1);
  EXPECT_EQ(stage.begin()->first.parts.size(), 4);
}

TEST(Filter, NarrowsCasesAndRefusesToMatchNothing) {
  const Config config = ConfigFrom("workloads: [{name: a, plugin: gpu, matrix: {op: [add, min]}}]");
  const Machine machine{.parts = 3};
  const Plan plan = machine.Survey(config, {"OP=Min", "part=gpu:0,gpu:1"}, {"part=gpu:0"});
  ASSERT_EQ(plan.sites.size(), 1);
  EXPECT_THAT(plan.sites.begin()->first.parts, ElementsAre("gpu:1"));
  EXPECT_EQ(plan.sites.begin()->second.size(), 1);
  for (const char* term :
       {"op=xor", "op=ad", "opp=add", "op", "part=gpu:7", "workload=b", "plugin=cpu"}) {
    EXPECT_THROW(machine.Survey(config, {term}), UsageError) << term;
  }
  EXPECT_THROW(machine.Survey(config, {}, {"op=add,min"}), UsageError);
}

}  // namespace
}  // namespace atomburn
