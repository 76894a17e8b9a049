// The promise table and the planning, on described machines.
#include "plugins/gpu/plan.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <sstream>

#include "plugins/gpu/setup.h"

namespace atomburn::gpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Link kNoAtomics{true, false, 0, 0};
constexpr Link kPcie{true, false, kPcieInstructions, kPcieInstructions};
constexpr Link kFabric{true, true, kAllInstructions, kAllInstructions};

Platform Machine(const char* architecture, int count, Link host, Link peer = {},
                 bool integrated = false) noexcept {
  const bool amd = std::string_view(architecture).starts_with("gfx");
  Platform platform;
  for (int i = 0; i < count; ++i) {
    platform.gpus.push_back({{.vendor = amd ? Vendor::kAmd : Vendor::kNvidia,
                              .pci_bus_id = fmt::format("0000:0{}:00.0", i),
                              .architecture = architecture,
                              .units = 132,
                              .max_threads = 1024,
                              .warp = amd ? 64U : 32U,
                              .integrated = integrated,
                              .managed = true,
                              .concurrent_managed = true,
                              .host = host},
                             fmt::format("cpu:{}", i / 4),
                             std::vector<Link>(count, peer)});
  }
  return platform;
}

const Platform kH100 = Machine("sm_90", 1, kNoAtomics);
const Platform kGh200 = Machine("sm_90", 1, kFabric);
const Platform kEightWithNvlink = Machine("sm_90", 8, kNoAtomics, kFabric);
const Platform kMi210 = Machine("gfx90a:sramecc+:xnack-", 2, kPcie, kPcie);
const Platform kMi250x = Machine("gfx90a:sramecc+:xnack-", 8, kFabric, kFabric);
const Platform kMi300x = Machine("gfx942:sramecc+:xnack-", 8, kPcie, kFabric);
const Platform kMi300a = Machine("gfx942:sramecc+:xnack+", 4, kPcie, kFabric, true);
const Platform kUnknown = Machine("gfx1700", 2, kPcie, kFabric);

// `changes` reads "op=min memory=pinned". Other keys take their first default.
std::vector<Case> Plan(const Platform& platform, const std::string& changes) {
  Matrix point;
  for (const Key& key : kKeys) {
    const std::string defaults = key.defaults;
    point[key.name] = defaults.substr(0, defaults.find(','));
  }
  std::istringstream stream(changes);
  for (std::string key, value; std::getline(stream >> std::ws, key, '=') >> value;)
    point.at(key) = value;
  return PlanCases(platform, point);
}

struct Row {
  const Platform& platform;
  const char* changes;
  const char* reason;  // Empty if it is promised.
};

void Expect(AtomburnSupport otherwise, std::initializer_list<Row> rows) {
  for (const auto& [platform, changes, reason] : rows) {
    SCOPED_TRACE(platform.gpus[0].facts.architecture + " " + changes);
    const std::vector<Case> cases = Plan(platform, changes);
    EXPECT_FALSE(cases.empty());
    for (const Case& planned : cases) {
      EXPECT_EQ(planned.support, *reason == 0 ? ATOMBURN_PROMISED : otherwise) << planned.reason;
      EXPECT_THAT(planned.reason, HasSubstr(reason));
    }
  }
}

TEST(PromiseTest, Nvidia) {
  const Platform partial = Machine("sm_120", 2, kPcie, kPcie);
  Expect(ATOMBURN_UNPROMISED,
         {{kH100, "op=min", ""},
          {kH100, "memory=pinned", ""},
          {kH100, "agents=host+gpu", "hostNativeAtomicSupported"},
          {kH100, "agents=host+gpu memory=registered", "hostNativeAtomicSupported"},
          {kH100, "agents=host+gpu memory=managed", ""},
          {kH100, "agents=peers", "no second GPU"},
          {kGh200, "agents=host+gpu op=max type=f64", ""},
          {kGh200, "agents=host+gpu scope=device", "only system scope"},
          {kEightWithNvlink, "agents=peers op=xor", ""},
          {kEightWithNvlink, "agents=peers memory=pinned", "hostNativeAtomicSupported"},
          {kEightWithNvlink, "agents=host+peers", "hostNativeAtomicSupported"},
          {partial, "agents=peers op=sub", ""},
          {partial, "agents=peers op=min type=f32", ""},
          {partial, "agents=peers op=min", "no native peer atomics"},
          {partial, "agents=peers type=f32", "no native peer atomics"}});
}

TEST(PromiseTest, Amd) {
  const Platform bare = Machine("gfx908", 1, kNoAtomics);
  Expect(ATOMBURN_UNPROMISED,
         {{kMi210, "op=min", ""},
          {kMi210, "op=min memory=fine", ""},
          {kMi210, "agents=host+gpu", ""},
          {kMi210, "agents=host+peers op=cas", ""},
          {kMi210, "op=min memory=pinned", "PCIe carries only"},
          {kMi210, "test=edges op=inc type=u32 memory=pinned", "PCIe carries only"},
          {kMi210, "op=or memory=managed scope=device", "PCIe carries only"},
          {kMi210, "agents=peers op=exchange", ""},
          {kMi210, "agents=peers op=xor", "PCIe carries only"},
          {bare, "memory=pinned", "carries no atomics"},
          {kMi250x, "agents=host+peers op=min", ""},
          {kMi250x, "agents=host+gpu type=f32", "float add does nothing"},
          {kMi250x, "agents=peers op=and", ""},
          {kMi300x, "agents=peers type=f64", ""},
          {kMi300x, "agents=peers memory=device", "coarse-grained"},
          {kMi300x, "memory=pinned op=min", ""},
          {kMi300x, "agents=host+gpu op=min", "only among one GPU's threads"},
          {kMi300x, "agents=host+gpu type=f32", "only among one GPU's threads"},
          {kMi300a, "agents=host+peers type=f32", ""},
          {kMi300a, "agents=host+gpu op=min", ""},
          {kUnknown, "op=min", ""},
          {kUnknown, "agents=peers", ""},
          {kUnknown, "agents=peers op=min", "gfx1700 is an unknown architecture"}});
}

TEST(PlanTest, AmdPeersWithoutFineGrainedMemoryDoNotRun) {
  Platform coarse = kMi210;
  coarse.gpus[1].facts.fine = false;
  Expect(ATOMBURN_UNAVAILABLE,
         {{coarse, "agents=peers", "HSA_FORCE_FINE_GRAIN_PCIE"}, {coarse, "memory=device", ""}});
}

TEST(PlanTest, WhatCannotRunSaysWhy) {
  const Platform strangers = Machine("sm_89", 2, kNoAtomics);
  Platform one_at_a_time = kH100;
  one_at_a_time.gpus[0].facts.concurrent_managed = false;
  Expect(ATOMBURN_UNAVAILABLE,
         {{strangers, "agents=peers", "no peer access"},
          {one_at_a_time, "agents=host+gpu memory=managed", "concurrentManagedAccess"},
          {kGh200, "agents=host+gpu memory=device", "cannot reach"},
          {kH100, "blocks=4096 threads=1024", ""},
          {kH100, "blocks=65536 threads=1024", "at most 4194304 threads"},
          {kH100, "kernels=2 blocks=132 threads=1024", "at most 66 such blocks"},
          {kH100, "op=min type=f32 blocks=132 threads=1024", "seconds for one CAS loop"},
          {kH100, "memory=pinned blocks=4096 threads=256", "seconds for one operation"},
          {kH100, "scope=block pattern=scattered blocks=8192 threads=32", "MiB"},
          {kMi300x, "test=compile scope=block", "no such function"}});
}

TEST(PlanTest, WithoutAGpuThereIsOneCaseThatSaysSo) {
  const std::vector<Case> cases = Plan({.why_none = "no driver"}, "");
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases[0].support, ATOMBURN_UNAVAILABLE);
  EXPECT_THAT(cases[0].parts, testing::IsEmpty());
  EXPECT_THAT(cases[0].reason, HasSubstr("no driver"));
}

TEST(PlanTest, WhatMeansNothingIsNoCase) {
  for (const char* changes :
       {"op=xor type=f32", "agents=peers scope=block", "agents=host+gpu memory=shared"}) {
    EXPECT_THAT(Plan(kEightWithNvlink, changes), testing::IsEmpty()) << changes;
  }
}

TEST(PlanTest, PeersRunAsEveryPairAndAllTogether) {
  const std::vector<Case> cases = Plan(kEightWithNvlink, "agents=peers");
  ASSERT_EQ(cases.size(), 8 * 7 / 2 + 1);
  EXPECT_THAT(cases[0].parts, ElementsAre("gpu:0000:00:00.0", "gpu:0000:01:00.0"));
  EXPECT_THAT(cases[7].parts, ElementsAre("gpu:0000:01:00.0", "gpu:0000:02:00.0"));
  EXPECT_EQ(cases.back().parts.size(), 8);
  EXPECT_EQ(cases[0].matrix.at("kernels"), "2");
  EXPECT_EQ(Plan(kMi300a, "agents=host+peers").size(), 4 * 3 / 2 + 1);
}

TEST(PlanTest, OneBadLinkCostsItsPairAndTheWholeGroup) {
  Platform platform = kEightWithNvlink;
  platform.gpus[2].peers[5] = kNoAtomics;
  EXPECT_EQ(std::ranges::count(Plan(platform, "agents=peers"), ATOMBURN_UNPROMISED, &Case::support),
            2);
}

TEST(PlanTest, ASocketIsAPartOnlyWhereTheHostIsUnderTest) {
  EXPECT_THAT(Plan(kEightWithNvlink, "")[5].parts, ElementsAre("gpu:0000:05:00.0"));
  EXPECT_THAT(Plan(kEightWithNvlink, "memory=pinned")[5].parts,
              ElementsAre("cpu:1", "gpu:0000:05:00.0"));
}

TEST(PlanTest, KeysThatMakeNoDifferenceAreDropped) {
  EXPECT_FALSE(Plan(kH100, "")[0].matrix.contains("limit"));
  EXPECT_FALSE(Plan(kH100, "")[0].matrix.contains("host_threads"));
  EXPECT_EQ(Plan(kH100, "op=inc type=u32")[0].matrix.at("limit"), "17");
  EXPECT_EQ(Plan(kH100, "test=edges")[0].matrix.size(), 5);
  EXPECT_EQ(Plan(kEightWithNvlink, "test=compile").size(), 1);
}

TEST(PlanTest, AChosenGridAlwaysFits) {
  for (const Platform* platform : {&kEightWithNvlink, &kMi210, &kMi300a}) {
    for (const char* agents : {"gpu", "gpu scope=block", "gpu memory=shared", "gpu memory=pinned",
                               "peers", "host+peers"}) {
      for (const char* operation : {"add", "cas", "min type=f64"}) {
        for (const char* pattern : {"same", "scattered", "wide"}) {
          for (const int kernels : {1, 3, 4}) {
            const std::string changes = fmt::format("agents={} op={} pattern={} kernels={}", agents,
                                                    operation, pattern, kernels);
            for (const Case& planned : Plan(*platform, changes)) {
              ASSERT_NE(planned.support, ATOMBURN_UNAVAILABLE) << changes << ": " << planned.reason;
            }
          }
        }
      }
    }
  }
}

TEST(ShapeTest, WideWordsAreSharedAmongThreadsThatRunAtTheSameTime) {
  const Route route{&kH100.gpus[0].facts, nullptr};
  const gpu::Setup setup(Plan(kH100, "pattern=wide blocks=2048 threads=1024")[0].matrix);
  EXPECT_EQ(ShapeFor(setup.variant, {&route, 1}, setup.wish).layout.words, 132 * 2048 / 8);
}

TEST(ShapeTest, TheFewThreadsOfWhatMayBeALoopShareAWarpUnderUniform) {
  const Route route{&kMi300x.gpus[0].facts, nullptr};
  const gpu::Setup setup(Plan(kMi300x, "op=min type=u32 pattern=uniform")[0].matrix);
  EXPECT_EQ(ShapeFor(setup.variant, {&route, 1}, setup.wish).grid.threads, 8);
}

TEST(ShapeTest, EveryThreadHasOneAccount) {
  const Route route{&kH100.gpus[0].facts, nullptr};
  for (const char* changes : {"blocks=7 threads=33 pattern=adjacent kernels=2", "pattern=wide",
                              "blocks=3 threads=45 pattern=scattered scope=block kernels=2"}) {
    const gpu::Setup setup(Plan(kH100, changes)[0].matrix);
    const Shape shape = ShapeFor(setup.variant, {&route, 1}, setup.wish);
    const std::vector<ledger::U32> accounts = shape.Accounts();
    EXPECT_EQ(std::reduce(accounts.begin(), accounts.end()), shape.threads() * shape.kernels);
  }
}

}  // namespace
}  // namespace atomburn::gpu
