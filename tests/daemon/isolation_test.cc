#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/store/history.h"
#include "tests/daemon/scenarios.h"

namespace atomburn {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Isolating : public testing::TestWithParam<std::tuple<const char*, double>> {};

TEST_P(Isolating, NamesExactlyTheThingAtFault) {
  const auto [thing, chance] = GetParam();
  const bool across_hosts = std::string(thing).find('n', 3) != std::string::npos || thing[0] == 'n';
  Simulation sim(across_hosts ? "workloads: [{name: a, plugin: gpu, hosts: 'n[1-6]'}]" : kPairs,
                 {.parts = across_hosts ? 2 : 8});
  Break(sim, thing, chance);
  sim.Run(kHour / 2);
  EXPECT_THAT(With(sim, Standing::kFailed), ElementsAre(thing));
  EXPECT_THAT(With(sim, Standing::kSuspect), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Things, Isolating,
                         testing::Combine(testing::Values("gpu:0", "gpu:5", "link:gpu:2+gpu:6",
                                                          "host:n3", "n4/gpu:1",
                                                          "link:n2/gpu:0+n5/gpu:0"),
                                          testing::Values(1.0, 0.1)));

TEST(Isolation, BlamesNoHealthyPartWhenTwoAreAtFault) {
  Simulation sim(kPairs, {.parts = 8});
  sim.violation_chance = [](const Site& site) {
    return Involves(site.parts, "gpu:1") || Involves(site.parts, "gpu:4");
  };
  sim.Run(kHour / 2);
  EXPECT_THAT(KeysOf(AssignBlame(sim.state).things), ElementsAre("gpu:1", "gpu:4"));
}

TEST(Isolation, GoesOnWhereAnotherWorkloadCouldNotTell) {
  Simulation sim(
      "workloads: [{name: a, plugin: gpu, parts: [gpu:0, gpu:1], matrix: {agents: pairs}},"
      " {name: b, plugin: gpu, turn: 2m, matrix: {agents: pairs}}]",
      {.parts = 4});
  Break(sim, "link:gpu:0+gpu:1");
  sim.Run(20 * kMinute);
  EXPECT_THAT(KeysOf(AssignBlame(sim.state).things), ElementsAre("link:gpu:0+gpu:1"));
}

TEST(Isolation, CannotTellFromAFaultThatDoesNotRecur) {
  Simulation sim(kPairs, {.parts = 4});
  sim.violation_chance = [&](const Site&) { return sim.state.findings.empty(); };
  sim.Run(10 * kMinute);
  EXPECT_EQ(With(sim, Standing::kSuspect).size(), 2);
  EXPECT_THAT(With(sim, Standing::kFailed), IsEmpty());
  EXPECT_THAT(sim.state.findings.at(0).isolation.conclusion, HasSubstr("cannot tell"));
}

TEST(Isolation, BlamesNoLinkForAFaultThatStopsBeforeOtherPartsAreTried) {
  Simulation sim(kPairs, {.parts = 4});
  bool stopped = false;
  sim.violation_chance = [&](const Site& site) {
    for (const Finding& finding : sim.state.findings) stopped |= !finding.isolation.trials.empty();
    return !stopped && Involves(site.parts, "gpu:0");
  };
  sim.Run(10 * kMinute);
  EXPECT_THAT(With(sim, Standing::kFailed), IsEmpty());
  EXPECT_THAT(With(sim, Standing::kSuspect), Contains("gpu:0"));
}

TEST(Isolation, OneThatCannotRunNeitherShortensTurnsNorHoldsUpOthers) {
  for (const bool stuck : {false, true}) {
    Simulation sim(
        "workloads: [{name: a, plugin: gpu, parts: [gpu:0, gpu:1, gpu:2], window: 00:00-12:00,"
        " matrix: {agents: pairs}},"
        " {name: b, plugin: gpu, parts: [gpu:3, gpu:4, gpu:5], matrix: {agents: pairs}}]",
        {.parts = 6});
    sim.wall += 6 * kHour - sim.now().second_of_day;
    if (stuck) sim.unkillable = On("gpu:0");
    sim.Run(10 * kMinute);
    if (!stuck) sim.wall += 12 * kHour;
    const Site site{"a", {"gpu:0", "gpu:1"}};
    RecordFinding(sim.state,
                  {.site = site, .matrix = "agents=pairs op=add", .culprits = site.parts}, 1);
    Break(sim, "gpu:4");
    sim.Run(kHour);
    EXPECT_THAT(With(sim, Standing::kFailed), ElementsAre("gpu:4"));
    EXPECT_EQ(sim.turns.back().job.order.seconds, kMinute);
  }
}

TEST(Isolation, FollowsRepeatedIncidentsToo) {
  Simulation sim(kPairs, {.parts = 4});
  sim.crashes = [](const Site& site) { return Involves(site.parts, "gpu:2"); };
  sim.Run(kHour / 2);
  EXPECT_THAT(With(sim, Standing::kFailed), ElementsAre("gpu:2"));
  EXPECT_EQ(sim.verdict(), Verdict::kIncomplete);
}

}  // namespace
}  // namespace atomburn
