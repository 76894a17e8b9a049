#include "plugins/shmem/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "plugins/gpu_runtime/machine.h"

namespace atomburn::shmem {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Strings = std::vector<std::string>;

// Only what a plan reads.
class AmdGpu : public gpu::Device {
 public:
  AmdGpu(const std::string& architecture, bool fabric)
      : facts_{.vendor = gpu::Vendor::kAmd,
               .pci_bus_id = "0000:01:00.0",
               .architecture = architecture,
               .units = 2,
               .max_threads = 16},
        link_{true, fabric, gpu::kPcieInstructions, gpu::kPcieInstructions} {}

  const gpu::Facts& facts() const override { return facts_; }
  gpu::Link LinkTo(const Device& /*owner*/) const override { return link_; }

  MOCK_METHOD(const gpu::Compiler&, compiler, (), (const, override));
  MOCK_METHOD(gpu::Labels, ReadLabels, (), (const, override));
  MOCK_METHOD(void, EnableAccessTo, (const Device&), (override));
  MOCK_METHOD(size_t, FreeBytes, (), (override));
  MOCK_METHOD(gpu::Memory, Allocate, (gpu::MemoryKind, size_t), (override));
  MOCK_METHOD(void*, AddressOf, (void*), (override));
  MOCK_METHOD(std::unique_ptr<gpu::Stream>, NewStream, (), (override));
  MOCK_METHOD(gpu::Kernel, Load, (const std::string&, const char*), (override));
  MOCK_METHOD(gpu::IpcHandle, Export, (const gpu::Memory&), (override));
  MOCK_METHOD(gpu::Memory, Import, (const gpu::IpcHandle&), (override));

 private:
  gpu::Facts facts_;
  gpu::Link link_;
};

// The test double's GPUs have warps of 8, blocks of 16 and two units.
class PlanTest : public testing::Test {
 protected:
  PlanTest() {
    setenv("ATOMBURN_GPU_BACK_END", "tests/plugins/gpu_runtime/double.so", 1);
    unsetenv("GPU_DOUBLE_LINKS");
  }

  void Plug(int gpus) {
    setenv("GPU_DOUBLE_COUNT", std::to_string(gpus).c_str(), 1);
    hardware_.gpus = machine_.emplace().Gpus();
  }

  std::vector<Case> Plan(Matrix point) const {
    point.insert({{"test", "put"},
                  {"heap", "gpu"},
                  {"ranks", "2"},
                  {"bytes", "128"},
                  {"group", "block"},
                  {"threads", "8"},
                  {"op", "add"},
                  {"type", "u32"},
                  {"pattern", "same"}});
    return PlanCases(hardware_, point);
  }

  Strings ValuesOf(const std::string& key, const Matrix& point) const {
    Strings values;
    for (const Case& planned : Plan(point)) values.push_back(planned.matrix.at(key));
    return values;
  }

  std::optional<gpu::Machine> machine_;
  Hardware hardware_{.sockets = {{{"cpu:0"}, {0, 1, 2}}, {{"cpu:1"}, {3, 4, 5}}},
                     .shared_memory_bytes = 1ULL << 40,
                     .why_no_gpu = "no driver"};
};

TEST_F(PlanTest, TwoRanksMeetOnEachGpuAndOnEachPair) {
  Plug(4);
  std::set<Strings> placements;
  for (const Case& planned : Plan({})) {
    EXPECT_EQ(planned.support, ATOMBURN_PROMISED);
    EXPECT_EQ(planned.note.empty(), planned.parts.size() == 2);
    placements.insert(planned.parts);
  }
  EXPECT_EQ(placements.size(), 4 + 6);
}

TEST_F(PlanTest, MoreRanksReachEveryGpu) {
  Plug(4);
  std::set<std::string> reached;
  for (const Case& planned : Plan({{"ranks", "3"}})) {
    EXPECT_EQ(planned.parts.size(), 3);
    reached.insert(planned.parts.begin(), planned.parts.end());
  }
  EXPECT_EQ(reached.size(), 4);
  EXPECT_THAT(ValuesOf("ranks", {{"ranks", "all"}}), ElementsAre("4"));
  EXPECT_THAT(ValuesOf("ranks", {{"ranks", "all"}, {"heap", "host"}}), ElementsAre("6"));
}

TEST_F(PlanTest, APairIsPromisedOnlyOverALinkThatCarriesAtomics) {
  Plug(2);
  for (const auto& [links, support] :
       {std::pair{"pcie", ATOMBURN_UNPROMISED}, {"none", ATOMBURN_UNAVAILABLE}}) {
    setenv("GPU_DOUBLE_LINKS", links, 1);
    for (const char* test : {"put", "get", "atomics"}) {
      const std::vector<Case> cases = Plan({{"test", test}});
      ASSERT_EQ(cases.size(), 3);
      EXPECT_EQ(cases[1].support, support) << links << " " << test;
      EXPECT_THAT(cases[1].reason, testing::Not(IsEmpty()));
    }
  }
}

TEST_F(PlanTest, APutThatNeedsAnHdpFlushIsNotPromised) {
  const auto objections = [&](const char* test, const char* architecture, bool fabric) {
    AmdGpu first(architecture, fabric), second(architecture, fabric);
    hardware_.gpus = {&first, &second};
    Strings reasons;
    for (const Case& planned : Plan({{"test", test}})) reasons.push_back(planned.reason);
    return reasons;
  };
  EXPECT_THAT(objections("put", "gfx908:xnack-", false), ElementsAre("", HasSubstr("HDP"), ""));
  EXPECT_THAT(objections("get", "gfx908:xnack-", false), Each(""));
  EXPECT_THAT(objections("put", "gfx908:xnack-", true), Each(""));
  EXPECT_THAT(objections("put", "gfx90a:xnack-", false), Each(""));
}

TEST_F(PlanTest, RanksOnOneAmdGpuShareOutItsUnits) {
  AmdGpu first("gfx942", true), second("gfx942", true);
  hardware_.gpus = {&first, &second};
  const Matrix two_blocks_worth{{"group", "grid"}, {"threads", "1"}, {"bytes", "8388608"}};
  const auto too_slow = Field(&Case::reason, HasSubstr("4 MiB"));
  EXPECT_THAT(Plan(two_blocks_worth), ElementsAre(too_slow, Field(&Case::reason, ""), too_slow));
}

TEST_F(PlanTest, ASweepGoesAsFarAsTheGpuDoes) {
  Plug(1);
  EXPECT_THAT(ValuesOf("threads", {{"threads", "sweep"}, {"group", "warp"}}),
              ElementsAre("1", "2", "4", "8"));
  EXPECT_THAT(ValuesOf("threads", {{"threads", "sweep"}}), ElementsAre("1", "2", "4", "8", "16"));
  EXPECT_THAT(ValuesOf("bytes", {{"bytes", "sweep"}, {"group", "thread"}}),
              ElementsAre("4", "7", "128", "65537", "4194304"));
}

TEST_F(PlanTest, WhatIsAskedForByNumberIsRefusedWithAReason) {
  Plug(1);
  EXPECT_THAT(Plan({{"group", "warp"}, {"threads", "16"}}).at(0).reason,
              HasSubstr("at most 8 threads in a warp"));
  EXPECT_THAT(Plan({{"group", "thread"}, {"bytes", "4194305"}}).at(0).reason, HasSubstr("4 MiB"));
  EXPECT_THAT(Plan({{"heap", "host"}, {"test", "rma"}, {"op", "inc"}}).at(0).reason,
              HasSubstr("MPI has no inc"));
}

TEST_F(PlanTest, WithoutAGpuOneCaseSaysWhy) {
  const std::vector<Case> cases = Plan({{"threads", "sweep"}});
  ASSERT_EQ(cases.size(), 1);
  EXPECT_EQ(cases[0].support, ATOMBURN_UNAVAILABLE);
  EXPECT_THAT(cases[0].reason, HasSubstr("no driver"));
}

TEST_F(PlanTest, AMessageThatWouldOverfillSharedMemoryDoesNotRun) {
  hardware_.shared_memory_bytes = 64 << 20;
  EXPECT_THAT(Plan({{"heap", "host"}, {"bytes", "4194304"}}), Each(Field(&Case::reason, "")));
  EXPECT_THAT(Plan({{"heap", "host"}, {"bytes", "33554432"}}),
              Each(Field(&Case::reason, HasSubstr("--shm-size"))));
}

TEST_F(PlanTest, OnlyRmaOnOneSocketSpansHosts) {
  EXPECT_THAT(Plan({{"heap", "host"}, {"test", "rma"}}),
              ElementsAre(Field(&Case::flags, ATOMBURN_CASE_SPANS_HOSTS), Field(&Case::flags, 0),
                          Field(&Case::flags, ATOMBURN_CASE_SPANS_HOSTS)));
  EXPECT_THAT(Plan({{"heap", "host"}, {"test", "atomics"}}), Each(Field(&Case::flags, 0)));
}

TEST_F(PlanTest, WhatMeansNothingIsNoCase) {
  Plug(1);
  EXPECT_THAT(Plan({{"test", "rma"}}), IsEmpty());
  EXPECT_THAT(Plan({{"test", "atomics"}, {"op", "xor"}, {"type", "f32"}}), IsEmpty());
  EXPECT_EQ(Plan({{"op", "xor"}, {"type", "f32"}}).at(0).matrix.count("op"), 0);
}

}  // namespace
}  // namespace atomburn::shmem
