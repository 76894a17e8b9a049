#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/store/history.h"
#include "daemon/verdict/requests.h"
#include "tests/daemon/scenarios.h"

namespace atomburn {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

bool Never(const Site& /*site*/) { return false; }

void Ask(Simulation& sim, const Request& request) { CarryOut(request, sim.state, sim.wall); }

TEST(Verdict, AWorkloadWithNoRunnableCaseIsIncompleteEvenIfOptionalAndAlone) {
  EXPECT_THAT(Judge(Simulation(kAlone, {.parts = 0}).state).reasons,
              Contains("workload 'a' has no runnable case: no such hardware"));
  const Simulation optional("workloads: [{name: a, plugin: gpu, optional: true}]", {.parts = 0});
  EXPECT_THAT(Judge(optional.state).reasons, ElementsAre("nothing can run here"));
}

TEST(Verdict, FewerPartsOrPeersThanExpectedIsNeverAPass) {
  const std::string config = std::string("expect: {gpu: 3, gpu_peers: 2}\n") + kPairs;
  EXPECT_THAT(Judge(Simulation(config, {.parts = 3}).state).reasons, IsEmpty());
  EXPECT_THAT(Judge(Simulation(config, {.parts = 2}).state).reasons,
              Contains(HasSubstr("expected gpu=3")));
  EXPECT_THAT(Judge(Simulation(config, {3, "", "link:gpu:0+gpu:2"}).state).reasons,
              ElementsAre(HasSubstr("expected gpu_peers=2, but this host has 1")));
}

TEST(Verdict, APartThatWasTestedAndWentMissingCountsUntilClear) {
  Simulation sim(kAlone, {.parts = 2});
  sim.Run(2 * kHour);
  for (const int parts : {1, 2, 1}) {
    sim.machine.parts = parts;
    sim.Restart();
    EXPECT_THAT(Judge(sim.state).reasons, ElementsAre(HasSubstr("gpu:1 was tested and has gone")));
  }
  Ask(sim, {"clear", "gpu:1"});
  sim.Restart();
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, ALinkThatWasTestedAndWentMissingCounts) {
  Simulation sim(kPairs, {.parts = 3});
  sim.Run(2 * kHour);
  sim.machine.broken_link = "link:gpu:0+gpu:2";
  sim.Restart();
  EXPECT_THAT(Judge(sim.state).reasons, ElementsAre(HasSubstr("link:gpu:0+gpu:2 was tested")));
}

TEST(Verdict, AKeptCensusIsWhatAFreshCountWouldGive) {
  Simulation sim(kPairs, {.parts = 3});
  const auto run_and_compare = [&] {
    for (int step = 0; step < 40; ++step) {
      State fresh = sim.state;
      for (auto& [site, record] : fresh.sites) record.last_census.reset();
      const Judgement kept = Judge(sim.state), counted = Judge(fresh);
      ASSERT_EQ(kept.workloads, counted.workloads) << step;
      ASSERT_EQ(kept.reasons, counted.reasons) << step;
      sim.Run(10);
    }
  };
  run_and_compare();
  Break(sim, "gpu:1");
  run_and_compare();
  Ask(sim, {"clear", "gpu:1"});
  run_and_compare();
  sim.machine.broken_link = "link:gpu:0+gpu:2";
  sim.Restart();
  run_and_compare();
}

TEST(Verdict, AFailureLastsUntilClearWhichKeepsHistoryAndRestartsOnlyThatPart) {
  Simulation sim(kAlone, {.parts = 2});
  Break(sim, "gpu:1");
  sim.Run(kMinute);
  Break(sim, "gpu:9");
  sim.Run(2 * kHour);
  sim.Restart();
  EXPECT_EQ(sim.verdict(), Verdict::kFail);
  Ask(sim, {"clear", "gpu:0"});
  Ask(sim, {"clear-drills"});
  EXPECT_THAT(With(sim, Standing::kFailed), ElementsAre("gpu:1"));
  sim.Run(2 * kHour);

  Ask(sim, {"clear"});
  EXPECT_EQ(sim.verdict(), Verdict::kRunning);
  EXPECT_EQ(sim.state.findings.size(), 1);
  EXPECT_EQ(sim.StressOf("gpu:1"), 0);
  EXPECT_GE(sim.StressOf("gpu:0"), kHour);
  sim.Run(2 * kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, AReplacementInheritsNeitherAPassNorAFailure) {
  Simulation sim(kAlone);
  Break(sim, "gpu:0");
  sim.Run(2 * kHour);
  sim.machine.serial = "second";
  sim.Restart();
  EXPECT_EQ(sim.StressOf("gpu:0"), 0);
  EXPECT_THAT(With(sim, Standing::kFailed), IsEmpty());
  EXPECT_EQ(sim.state.findings.at(0).identities.at(0).serial, "first");
  EXPECT_EQ(sim.verdict(), Verdict::kFail);
}

TEST(Verdict, AReplacementIsNotBlamedForALinkBecauseItsPredecessorFailed) {
  Simulation sim(kPairs, {.parts = 4});
  Break(sim, "gpu:0");
  sim.Run(5 * kMinute);
  sim.machine.serial = "second";
  sim.Restart();
  RecordFinding(sim.state, {.site = {"a", {"gpu:0", "gpu:1"}}, .culprits = {"gpu:0", "gpu:1"}}, 1);
  EXPECT_THAT(With(sim, Standing::kFailed), IsEmpty());
}

TEST(Verdict, ClearRestartsEverySuspectAndWhatABrokenCheckWatched) {
  for (const Trouble trouble : {Trouble::kViolation, Trouble::kMissedCanary}) {
    Simulation sim(kPairs, {.parts = 2});
    sim.Run(2 * kHour);
    const Site site{"a", {"gpu:0", "gpu:1"}};
    RecordFinding(
        sim.state,
        {trouble, Cause::kReal, site, "", trouble == Trouble::kViolation ? site.parts : Strings()},
        1);
    Ask(sim, {"clear", "gpu:0"});
    EXPECT_EQ(sim.StressOf("gpu:1"), 0);
  }
}

TEST(Verdict, PartsThatWorkedTogetherInAnEarlierRunCannotTurnUnsupported) {
  Simulation sim(kPairs, {.parts = 2}, true);
  sim.Run(2 * kHour);
  sim.Restart();
  EXPECT_TRUE(
      RecordUnsupported(sim.state, {"a", {"gpu:0", "gpu:1"}}, "agents=pairs op=add", "", 1));
  EXPECT_EQ(sim.verdict(), Verdict::kIncomplete);
}

TEST(Verdict, ACaseThatNeverGotAnAnswerIsNoErrorBesideOneThatDid) {
  const auto with = [](const std::string& ops) {
    return "workloads: [{name: a, plugin: gpu, matrix: {agents: pairs, op: " + ops + "}}]";
  };
  Simulation sim(with("add"), {.parts = 2});
  sim.Run(10 * kMinute);
  const Site site{"a", {"gpu:0", "gpu:1"}};
  sim.Reload(with("[add, min]"));
  EXPECT_FALSE(RecordUnsupported(sim.state, site, "agents=pairs op=min", "", 1));
  sim.Reload(with("xor"));
  EXPECT_TRUE(RecordUnsupported(sim.state, site, "agents=pairs op=xor", "", 1));
}

TEST(Verdict, AHostThatReachedNoOtherIsNoPass) {
  Simulation sim("workloads: [{name: a, plugin: gpu, hosts: 'n[1-3]'}]", {}, true);
  sim.unreachable = On("host:n3");
  sim.Run(kHour);
  EXPECT_THAT(Judge(sim.state).reasons, Contains("every case on n3 turned out to be unsupported"));
}

TEST(Verdict, HostsThatDoNotReachEachOtherAreNoPassUntilTheyDoEvenIfOptional) {
  Simulation sim(
      "duration: 1h\nworkloads: [{name: a, plugin: gpu, hosts: 'n[1-4]', optional: true},"
      " {name: b, plugin: gpu, hosts: 'n[1-4]'}]");
  sim.unreachable = [](const Site& site) { return site.workload == "a" && On("host:n3")(site); };
  sim.Run(3 * kHour);
  const Judgement judgement = Judge(sim.state);
  EXPECT_THAT(judgement.reasons, ElementsAre(HasSubstr("--skip workload=a")));
  EXPECT_THAT(judgement.blame.things, IsEmpty());
  EXPECT_TRUE(judgement.lacks_hardware);
  sim.unreachable = Never;
  sim.SurveyAgain();
  sim.Run(kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, AHostWhosePortsAreAllDownIsNoPassUntilOneIsUpEvenIfOptional) {
  const std::string rack =
      "duration: 1h\nworkloads: [{name: a, plugin: gpu, hosts: 'n[1-3]', optional: true}]";
  Simulation sim(rack, {.down = "n3/gpu:0"});
  sim.Run(3 * kHour);
  const Judgement judgement = Judge(sim.state);
  EXPECT_THAT(judgement.reasons, ElementsAre(HasSubstr("n3/gpu:0: no such hardware")));
  EXPECT_THAT(judgement.blame.things, IsEmpty());
  EXPECT_THAT(sim.machine.Survey(ConfigFrom(rack), {}, {"part=n3/gpu:0"}).gaps, IsEmpty());
  sim.machine.down = "";
  sim.SurveyAgain();
  sim.Run(3 * kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, ARackWithEveryPortDownIsNoPassEvenIfOptional) {
  const std::string beside_other_work = R"(
duration: 1h
workloads:
  - {name: a, plugin: gpu, hosts: 'n[1-3]', optional: true, parts: ['gpu:1']}
  - {name: b, plugin: gpu, parts: ['gpu:0']})";
  Simulation sim(beside_other_work, {.parts = 2, .down = "gpu:1"});
  sim.Run(3 * kHour);
  const Judgement judgement = Judge(sim.state);
  EXPECT_THAT(judgement.reasons, ElementsAre(HasSubstr("n1/gpu:1: no such hardware")));
  EXPECT_THAT(judgement.blame.things, IsEmpty());
  EXPECT_THAT(sim.machine.Survey(ConfigFrom(beside_other_work), {}, {"workload=a"}).gaps,
              IsEmpty());
}

TEST(Verdict, ASparePortOfARackHostBarsNoPass) {
  Simulation sim(kRack, {.parts = 2, .down = "n3/gpu:1"});
  sim.Run(3 * kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, APairThatDoesNotAnswerIsNoPeerUntilARetrySucceeds) {
  Simulation sim(std::string("expect: {gpu_peers: 2}\n") + kPairs, {.parts = 3});
  sim.unreachable = On("link:gpu:0+gpu:2");
  sim.Run(3 * kHour);
  const size_t turns = sim.turns.size();
  sim.SurveyAgain();
  EXPECT_EQ(sim.verdict(), Verdict::kIncomplete);
  sim.Run(kHour);
  EXPECT_EQ(sim.turns.size() - turns, 3);  // Both ways round, and all three together.
  sim.unreachable = Never;
  sim.SurveyAgain();
  sim.Run(kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, ALinkThatDiedStaysAnErrorUntilItIsClearedByName) {
  Simulation sim(kPairs, {.parts = 2});
  sim.Run(kMinute);
  sim.unreachable = On("link:gpu:0+gpu:1");
  sim.Run(10 * kMinute);
  Ask(sim, {"clear"});
  sim.Run(10 * kMinute);
  EXPECT_THAT(Judge(sim.state).reasons, Contains(HasSubstr("errors")));
  Ask(sim, {"clear", KnownThing(sim.state, "link:gpu:0+gpu:1")});
  sim.Run(10 * kMinute);
  EXPECT_THAT(Judge(sim.state).reasons, Not(Contains(HasSubstr("errors"))));
}

TEST(Verdict, AReplacementNeedNotReachWhatItsPredecessorDid) {
  Simulation sim(kPairs, {.parts = 3});
  sim.Run(2 * kHour);
  sim.machine.replaced = "gpu:0";
  sim.unreachable = On("link:gpu:0+gpu:1");
  sim.Restart();
  sim.Run(3 * kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, ARackPortThatWasTestedAndWentDownCountsUntilClear) {
  for (const double before : {kMinute, 2 * kHour}) {
    Simulation sim(kRack, {.parts = 2});
    sim.Run(before);
    sim.machine.down = "n3/gpu:1";
    sim.Restart();
    EXPECT_THAT(Judge(sim.state).reasons, ElementsAre(HasSubstr("n3/gpu:1 was tested")));
    Ask(sim, {"clear"});
    sim.Run(3 * kHour);
    EXPECT_EQ(sim.verdict(), Verdict::kPass);
  }
}

TEST(Verdict, AFailedSurveyDoesNotHideWhatGoesMissingAfterIt) {
  for (const auto& [config, part] : {std::pair(kAlone, "gpu:1"), {kRack, "n3/gpu:1"}}) {
    Simulation sim(config, {.parts = 2});
    sim.Run(2 * kHour);
    sim.machine.survey_fails = true;
    sim.Restart();
    EXPECT_THAT(Judge(sim.state).reasons, Contains(HasSubstr("could not look at")));
    sim.machine = {.parts = 2, .down = part};
    sim.SurveyAgain();
    EXPECT_THAT(Judge(sim.state).reasons, ElementsAre(HasSubstr("gpu:1 was tested")));
  }
}

TEST(Verdict, APartStaysBusyAndBarsAPassWhileItsWorkerCannotBeKilled) {
  Simulation sim(kAlone);
  sim.unkillable = On("gpu:0");
  sim.Run(10 * kMinute);
  Ask(sim, {"clear"});
  sim.SurveyAgain();
  EXPECT_THAT(Judge(sim.state).reasons, ElementsAre(HasSubstr("cannot be killed")));
  EXPECT_THAT(Judge(sim.state).busy, ElementsAre("gpu:0"));
  sim.unkillable = Never;
  sim.Run(2 * kHour);
  EXPECT_EQ(sim.verdict(), Verdict::kPass);
}

TEST(Verdict, ReplacingAFailedPartBlamesNoPeerAndKeepsTheirStressTime) {
  Simulation sim("workloads: [{name: a, plugin: gpu, matrix: {agents: [one, pairs]}}]",
                 {.parts = 4});
  Break(sim, "gpu:0");
  sim.Run(kHour);
  sim.machine.replaced = "gpu:0";
  sim.Restart();
  EXPECT_THAT(AssignBlame(sim.state).things, IsEmpty());
  Ask(sim, {"clear", "gpu:0"});
  EXPECT_EQ(sim.verdict(), Verdict::kRunning);
  EXPECT_GT(sim.StressOf("gpu:1"), 0);
}

TEST(Verdict, AReplacementThatFailsLikeEveryOtherPartIsOnlySuspect) {
  Simulation sim(kAlone, {.parts = 3});
  sim.violation_chance = [](const Site&) { return 1; };
  sim.Run(5 * kMinute);
  sim.machine.replaced = "gpu:0";
  sim.Restart();
  sim.Run(5 * kMinute);
  EXPECT_THAT(With(sim, Standing::kSuspect), ElementsAre("gpu:0", "gpu:1", "gpu:2"));
}

TEST(Verdict, ADrillThatWouldPlantNothingIsNoPass) {
  const Simulation sim(
      "workloads: [{name: a, plugin: gpu, parts: gpu:0, inject: {fault: lost, part: gpu:1}}]",
      {.parts = 2});
  EXPECT_THAT(Judge(sim.state).reasons,
              ElementsAre(HasSubstr("names gpu:1, but has no runnable case")));
}

TEST(Verdict, APartThatFailsEveryRoundOfEveryCaseKeepsFewFindingsAndTheFirst) {
  State state;
  const Site site{"a", {"gpu:0"}};
  for (uint64_t round = 0; round < 5000; ++round) {
    RecordFinding(state,
                  {.site = site,
                   .matrix = "n=" + std::to_string(round),
                   .culprits = site.parts,
                   .seed = round},
                  1);
  }
  ASSERT_EQ(state.findings.size(), kMaxFindingsOfASite);
  EXPECT_EQ(state.findings[0].seed, 0);
  EXPECT_THAT(Judge(state).reasons, Contains("violations: 5000"));
}

TEST(Verdict, OnlyAnAnnouncedPowerCycleIsNoIncident) {
  Simulation sim(kAlone);
  sim.Run(1);
  State copy = sim.state;
  CarryOut({"expect-reboot"}, copy, 0);
  RecordInterruptions(copy, "next boot");
  EXPECT_THAT(copy.findings, IsEmpty());
  EXPECT_FALSE(copy.overview.expects_reboot);
  RecordInterruptions(sim.state, "next boot");
  EXPECT_EQ(sim.state.findings.at(0).matrix, "agents=one op=add");
  EXPECT_THAT(Judge(sim.state).reasons, ElementsAre("interrupted cases: 1"));
}

TEST(Verdict, ACaseThatFailsOnEveryPartPointsAtThePlatform) {
  Simulation sim(kAlone, {.parts = 3});
  sim.violation_chance = [](const Site&) { return 1; };
  sim.Run(5 * kMinute);
  EXPECT_THAT(With(sim, Standing::kFailed), IsEmpty());
  EXPECT_TRUE(sim.state.findings.at(0).platform_wide);
  sim.violation_chance = [](const Site&) { return 0; };
  Ask(sim, {"clear", "gpu:0"});
  sim.Reload("workloads: [{name: a, plugin: gpu, matrix: {op: min}}]");
  EXPECT_THAT(With(sim, Standing::kSuspect), ElementsAre("gpu:1", "gpu:2"));
}

}  // namespace
}  // namespace atomburn
