#include "plugins/rdma/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace atomburn::rdma {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Parts = std::vector<std::string>;

Candidate Nic(const std::string& name, ibv_atomic_cap atomics = IBV_ATOMIC_HCA,
              uint8_t link_layer = IBV_LINK_LAYER_INFINIBAND) {
  return {.port = {.part = {.name = name},
                   .device = {.atomic_cap = atomics},
                   .link = {.max_mtu = IBV_MTU_1024,
                            .active_mtu = IBV_MTU_1024,
                            .link_layer = link_layer}},
          .socket = "cpu:1",
          .ucx = {kStandardAtomics, "rc_verbs"}};
}

std::vector<Case> Plan(std::vector<Candidate> candidates, Matrix point = {}) {
  point.insert({{"transport", "ucx"},
                {"op", "add"},
                {"type", "u64"},
                {"pattern", "same"},
                {"agents", "nic"},
                {"senders", "4"},
                {"depth", "64"},
                {"inline_reply", "default"}});
  return PlanCases({std::move(candidates), "cpu:0", {kStandardAtomics, "posix"}}, point);
}

std::vector<Parts> Promised(const std::vector<Case>& cases) {
  std::vector<Parts> parts;
  for (const Case& planned : cases) {
    if (planned.support == ATOMBURN_PROMISED) parts.push_back(planned.parts);
  }
  return parts;
}

TEST(Plan, PairsOnlyPortsOfOneLinkLayer) {
  const auto cases = Plan({Nic("a"), Nic("b", IBV_ATOMIC_HCA, IBV_LINK_LAYER_ETHERNET), Nic("c")});
  EXPECT_THAT(Promised(cases), ElementsAre(Parts{"a"}, Parts{"b"}, Parts{"c"}, (Parts{"a", "c"})));
  EXPECT_EQ(cases.front().flags, ATOMBURN_CASE_SPANS_HOSTS);
  EXPECT_EQ(cases.back().flags, 0);
}

TEST(Plan, PromisesHostAndNicOnlyUnderGlobalAtomicity) {
  const auto cases = Plan({Nic("a"), Nic("b", IBV_ATOMIC_GLOB)}, {{"agents", "host+nic"}});
  EXPECT_THAT(Promised(cases), ElementsAre(Parts{"b", "cpu:1"}));
  EXPECT_EQ(cases.front().support, ATOMBURN_UNPROMISED);
}

TEST(Plan, SetsInlineRepliesOnlyWhereTheAdapterHasThem) {
  Candidate mlx5 = Nic("b");
  mlx5.port.is_mlx5 = true;
  EXPECT_THAT(Promised(Plan({Nic("a"), mlx5}, {{"inline_reply", "64"}})), ElementsAre(Parts{"b"}));
}

TEST(Plan, TakesExtendedAtomicsFromUcxAlone) {
  Candidate mlx5 = Nic("b");
  mlx5.ucx.repertoire = kExtendedAtomics;
  Matrix point{{"op", "xor"}, {"type", "u32"}};
  EXPECT_THAT(Promised(Plan({Nic("a"), mlx5}, point)), ElementsAre(Parts{"b"}));
  point["transport"] = "verbs";
  EXPECT_THAT(Promised(Plan({Nic("a"), mlx5}, point)), ElementsAre());
}

TEST(Plan, NamesTheTransportOfUcxInNotesAndReasons) {
  Candidate mlx5 = Nic("b");
  mlx5.ucx = {kExtendedAtomics, "rc_mlx5"};
  EXPECT_THAT(Plan({Nic("a"), mlx5}).back().note,
              AllOf(HasSubstr("rc_verbs"), HasSubstr("rc_mlx5")));
  EXPECT_THAT(Plan({Nic("a")}, {{"op", "xor"}}).front().reason, HasSubstr("rc_verbs"));
}

TEST(Plan, KeepsEveryCaseOfAnAdapterWhoseProbeFailed) {
  Candidate other = Nic("a");
  other.ucx = {.failure = "Input/output error"};
  Candidate mlx5 = Nic("b");
  mlx5.port.is_mlx5 = true;
  mlx5.ucx = other.ucx;
  EXPECT_THAT(Promised(Plan({other})), ElementsAre(Parts{"a"}));
  const auto cases = Plan({other, mlx5}, {{"op", "or"}, {"type", "u32"}});
  EXPECT_THAT(Promised(cases), ElementsAre(Parts{"b"}));
  EXPECT_THAT(cases.back().note, HasSubstr("Input/output error"));
}

TEST(Plan, FallsBackToSharedMemoryWhenNoAdapterHasAtomics) {
  const auto cases = Plan({Nic("a", IBV_ATOMIC_NONE)});
  EXPECT_THAT(Promised(cases), ElementsAre(Parts{"cpu:0"}));
  EXPECT_THAT(cases.front().note, HasSubstr("no NIC was tested"));
}

TEST(Plan, DoesNotHideAnUnpluggedOrUnopenedPortBehindTheFallback) {
  Candidate unplugged = Nic("a");
  unplugged.port.idle_reason = "down";
  Candidate unopened = Nic("a", IBV_ATOMIC_NONE);
  unopened.port.part.problem = "denied";
  EXPECT_THAT(Promised(Plan({unplugged})), ElementsAre());
  EXPECT_THAT(Promised(Plan({unopened})), ElementsAre());
}

}  // namespace
}  // namespace atomburn::rdma
