#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ctime>
#include <set>

#include "daemon/verdict/requests.h"
#include "tests/daemon/simulation.h"

namespace atomburn {
namespace {

using testing::DoubleNear;

std::string One(const std::string& options, const std::string& top = "") {
  return top + "\nworkloads: [{name: a, plugin: gpu, " + options + "}]";
}

class Schedule : public testing::Test {
 protected:
  void SetUp() override { SetZone("UTC"); }
  static void SetZone(const char* zone) {
    setenv("TZ", zone, 1);
    tzset();
  }
};

TEST_F(Schedule, WorkloadsOnOnePartTakeTurnsAndOtherPartsRunSideBySide) {
  Simulation sim("workloads: [{name: a, plugin: gpu}, {name: b, plugin: gpu}]", {.parts = 2});
  sim.Run(kHour);
  EXPECT_THAT(sim.StressOf("gpu:0"), DoubleNear(kHour, 1));
  EXPECT_THAT(sim.StressOf("gpu:1"), DoubleNear(kHour, 1));
  EXPECT_EQ(sim.state.workloads["a"].ops["add"].operations,
            sim.state.workloads["b"].ops["add"].operations);
}

TEST_F(Schedule, EveryPairMeetsWhileAllPartsStayBusy) {
  Simulation sim(One("matrix: {agents: [one, pairs]}"), {.parts = 8});
  sim.Run(20 * kMinute);
  EXPECT_EQ(Judge(sim.state).coverage[Index(Outcome::kPass)], 8 + 56 + 1);
  for (const auto& [name, part] : sim.state.parts)
    EXPECT_GT(part.stress_seconds, 18 * kMinute) << name;
}

TEST_F(Schedule, EveryCaseGetsItsShareAcrossShortTurnsAndRestarts) {
  Simulation sim(One("turn: 4s, matrix: {op: [add, min, xor]}"));
  for (int restart = 0; restart < 30; ++restart) {
    sim.Run(4 * restart + 2);
    sim.Restart();
  }
  for (const auto& [op, totals] : sim.state.workloads["a"].ops) {
    EXPECT_NEAR(totals.operations, sim.state.workloads["a"].ops["add"].operations, 1000) << op;
  }
}

TEST_F(Schedule, EveryHoldsAcrossRestartsAndClockSteps) {
  Simulation sim(One("every: 1h"));
  for (const double step : {0.0, -5 * kHour, 30 * kDay, -400 * kDay}) {
    sim.Run(10.5 * kHour);
    sim.wall += step;
    sim.Run(1.5 * kHour);
    sim.Restart();
  }
  ASSERT_THAT(sim.turns.size(), testing::AllOf(testing::Ge(47), testing::Le(48)));
  for (size_t i = 1; i < sim.turns.size(); ++i) {
    EXPECT_GE(sim.turns[i].began.steady - sim.turns[i - 1].began.steady, kHour - 1e-3);
  }
}

TEST_F(Schedule, AClockThatSteppedBackOverARestartDelaysOnePeriodAtMost) {
  Simulation sim(One("every: 1h"));
  sim.Run(10 * kMinute);
  sim.wall -= 100 * kDay;
  sim.Restart();
  sim.Run(kHour + kMinute);
  EXPECT_EQ(sim.turns.size(), 2);
}

TEST_F(Schedule, AWindowAcrossMidnightFollowsDaylightSavingForWeeks) {
  SetZone("CET-1CEST,M3.5.0,M10.5.0/3");
  Simulation sim(One("turn: 25m, window: 22:00-06:00"));
  sim.idle_step = 300;
  sim.Run(35 * kDay - kHour);  // From 01:00 to 01:00, through the short night of 29 March.
  EXPECT_THAT(sim.StressOf("gpu:0"), DoubleNear((35 * 8 - 1) * kHour, 25 * kMinute));
  for (const auto& turn : sim.turns) {
    const int hour = turn.began.second_of_day / 3600;
    ASSERT_TRUE(hour >= 22 || hour < 6) << hour;
  }
}

TEST_F(Schedule, AClockStepOutOfTheWindowEndsTheTurn) {
  Simulation sim(One("turn: 1h, window: 00:00-06:00"));
  sim.Run(kMinute);
  sim.wall += 12 * kHour;
  sim.Run(kHour);
  EXPECT_LT(sim.StressOf("gpu:0"), 2 * kMinute);
}

TEST_F(Schedule, LoadLeavesThePartsAtRest) {
  Simulation sim(One("turn: 2m, load: 25%"));
  sim.Run(4 * kHour);
  EXPECT_THAT(sim.StressOf("gpu:0"), DoubleNear(kHour, kMinute));
}

TEST_F(Schedule, StressEndsAtTheDurationSummedAcrossRestarts) {
  Simulation sim(One("turn: 20m", "duration: 72h"), {.parts = 2});
  for (int day = 0; day < 7; ++day) {
    EXPECT_EQ(sim.verdict(), day < 4 ? Verdict::kRunning : Verdict::kPass) << day;
    sim.Run(23 * kHour);
    sim.Restart();
  }
  EXPECT_THAT(sim.StressOf("gpu:1"), DoubleNear(72 * kHour, kMinute));
}

TEST_F(Schedule, PauseFreesThePartsUntilResume) {
  Simulation sim(One("turn: 1h"));
  sim.Run(kMinute);
  CarryOut({"pause"}, sim.state, sim.wall);
  sim.Run(kDay);
  EXPECT_LT(sim.StressOf("gpu:0"), 2 * kMinute);
  EXPECT_TRUE(Judge(sim.state).busy.empty());
  CarryOut({"resume"}, sim.state, sim.wall);
  sim.Run(kHour);
  EXPECT_GT(sim.StressOf("gpu:0"), kHour);
}

TEST_F(Schedule, ATurnThatWasCutShortGoesOnAtOnceAndNoLonger) {
  Simulation sim(One("turn: 6h, every: 24h, load: 50%"));
  sim.Run(kMinute);
  CarryOut({"pause"}, sim.state, sim.wall);
  sim.Run(kMinute);
  CarryOut({"resume"}, sim.state, sim.wall);
  sim.Run(kHour);
  sim.Restart();
  EXPECT_GT(sim.StressOf("gpu:0"), kHour);
  sim.Run(20 * kHour);
  EXPECT_THAT(sim.StressOf("gpu:0"), DoubleNear(3 * kHour, 1));
}

TEST_F(Schedule, APauseDoesNotCountTowardsAFiniteRun) {
  Simulation sim(One("turn: 1m", "duration: 1h"), {}, true);
  sim.Run(kMinute);
  CarryOut({"pause"}, sim.state, sim.wall);
  sim.Run(kDay);
  EXPECT_FALSE(sim.Finished());
  CarryOut({"resume"}, sim.state, sim.wall);
  sim.Run(kDay);
  EXPECT_THAT(sim.StressOf("gpu:0"), DoubleNear(kHour, kMinute));
}

TEST_F(Schedule, AReloadStopsOnlyTheWorkloadsThatChanged) {
  const std::string kept = "workloads: [{name: a, plugin: gpu, turn: 1h, parts: gpu:0}, ";
  Simulation sim(kept + "{name: b, plugin: gpu, turn: 1h, parts: gpu:1}]", {.parts = 2});
  sim.Run(kMinute);
  sim.Reload(kept + "{name: b, plugin: gpu, turn: 2h, parts: gpu:1}]");
  sim.Run(5 * kMinute);
  ASSERT_EQ(sim.turns.size(), 3);
  EXPECT_EQ(sim.turns[2].job.site.workload, "b");
}

TEST_F(Schedule, ACrashingSiteBacksOffWhileOthersGoOn) {
  Simulation sim(One("turn: 1m"), {.parts = 2});
  sim.idle_step = 0.25;
  sim.crashes = [](const Site& site) { return site.parts[0] == "gpu:0"; };
  sim.Run(10 * kMinute);
  EXPECT_THAT(sim.state.parts["gpu:0"].incidents, testing::AllOf(testing::Gt(15), testing::Lt(30)));
  EXPECT_THAT(sim.StressOf("gpu:1"), DoubleNear(10 * kMinute, 1));
  EXPECT_EQ(sim.verdict(), Verdict::kIncomplete);
}

TEST_F(Schedule, AFiniteRunSharesItsDurationAndReachesEveryCase) {
  Simulation sim(One("matrix: {agents: [one, pairs], op: [add, min]}", "duration: 30s"),
                 {.parts = 8}, true);
  sim.idle_step = 0.25;
  const double start = sim.steady;
  sim.Run(kHour);
  EXPECT_THAT(sim.steady - start, DoubleNear(30, 1));
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
  for (const auto& [site, record] : sim.state.sites)
    EXPECT_GT(record.cases.begin()->second.totals.seconds, 0.5);
}

TEST_F(Schedule, AFiniteRunGivesUpOnASiteThatOnlyCrashes) {
  Simulation sim(One("matrix: {op: [add, min, xor], agents: [one, all]}"), {}, true);
  sim.crashes = [](const Site&) { return true; };
  sim.Run(kHour);
  EXPECT_TRUE(sim.Finished());
  EXPECT_THAT(Judge(sim.state).reasons, testing::Contains("cases not reached: 3"));
}

TEST_F(Schedule, EveryPairOfHostsMeetsManyAtOnceAndThenAllTogether) {
  for (const size_t hosts : {2, 3, 4, 7, 10}) {
    Simulation sim(One("hosts: 'n[1-" + std::to_string(hosts) + "]'"), {.parts = 2}, true);
    sim.Run(kHour);
    ASSERT_EQ(sim.verdict(), Verdict::kPass);
    EXPECT_EQ(sim.state.sites.size(), 2 * (hosts * (hosts - 1) / 2 + (hosts > 2)));
    EXPECT_EQ(sim.turns.size(), sim.state.sites.size());
    EXPECT_EQ(sim.turns.back().job.site.hosts.size(), hosts);
    EXPECT_EQ(sim.turns[hosts / 2 * 2 - 1].began.steady, sim.turns[0].began.steady);
  }
}

TEST_F(Schedule, HostsGetTheRanksThatSlurmGivesThem) {
  setenv("SLURM_JOB_NODELIST", "n[8-11]", /*overwrite=*/1);
  Simulation sim(One("hosts: [n10, n8, n9]"), {}, true);
  unsetenv("SLURM_JOB_NODELIST");
  sim.Run(kHour);
  std::set<Strings> met;
  for (const auto& turn : sim.turns) met.insert(turn.job.order.hosts);
  const std::set<Strings> in_order{{"n8", "n9"}, {"n8", "n10"}, {"n9", "n10"}, {"n8", "n9", "n10"}};
  EXPECT_EQ(met, in_order);
}

TEST_F(Schedule, ARackIsNoPassUntilAllHaveMetHoweverShortTheDuration) {
  Simulation sim(One("hosts: 'n[1-6]'", "duration: 1ms"));
  sim.Run(0.03);
  EXPECT_EQ(sim.verdict(), Verdict::kRunning);
  sim.Restart();
  sim.Run(kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
  EXPECT_EQ(sim.state.sites.size(), 16);
}

TEST_F(Schedule, PairsGoOnWithoutAHostThatIsDown) {
  Simulation sim(One("hosts: 'n[1-4]'"));
  sim.crashes = [](const Site& site) { return std::ranges::contains(site.hosts, "n2"); };
  sim.Run(kHour);
  for (const char* part : {"n1/gpu:0", "n3/gpu:0", "n4/gpu:0"})
    EXPECT_GT(sim.StressOf(part), 20 * kMinute);
}

TEST_F(Schedule, AFiniteRackRunEndsThoughAHostIsUnreachableOrDead) {
  for (const auto trouble : {&Simulation::unreachable, &Simulation::crashes}) {
    Simulation sim(One("hosts: 'n[1-4]', matrix: {op: [add, min, xor], agents: [one, all]}"), {},
                   true);
    sim.idle_step = 0.25;
    sim.*trouble = [](const Site& site) { return std::ranges::contains(site.hosts, "n2"); };
    sim.Run(10 * kMinute);
    EXPECT_TRUE(sim.Finished());
    EXPECT_EQ(sim.state.workloads["a"].stages_played, 4);
    EXPECT_EQ(sim.verdict(), Verdict::kIncomplete);
  }
}

TEST_F(Schedule, AFiniteRackRunGoesOnPastAStageInWhichNoPairAnswers) {
  Simulation sim(One("hosts: 'n[1-3]', turn: 10s", "duration: 10m"), {}, true);
  sim.idle_step = 0.25;
  sim.unreachable = [](const Site& site) { return std::ranges::contains(site.hosts, "n3"); };
  sim.Run(kHour);
  EXPECT_TRUE(sim.Finished());
  EXPECT_GT(sim.StressOf("n1/gpu:0"), 8 * kMinute);
}

TEST_F(Schedule, AWorkloadThatIsTakenOutAndPutBackDoesNotWaitForItsPeriod) {
  const std::string drill = "workloads: [{name: drill, plugin: gpu, turn: 1s, every: 24h}]";
  Simulation sim(drill);
  sim.Run(kMinute);
  sim.Reload(One("turn: 1m"));
  sim.Reload(drill);
  sim.Run(kMinute);
  EXPECT_EQ(sim.turns.size(), 2);
}

TEST_F(Schedule, PlansOnlyOneStageOfALargeRack) {
  const Simulation sim(One("hosts: 'n[001-256]'"), {.parts = 8});
  EXPECT_EQ(sim.state.sites.size(), 128 * 8);
}

}  // namespace
}  // namespace atomburn
