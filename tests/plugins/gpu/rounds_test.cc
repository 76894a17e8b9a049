// Real kernels and the real launch logic, on the test double.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "plugins/gpu/contend.h"
#include "plugins/gpu/edges.h"

namespace atomburn::gpu {
namespace {

using testing::HasSubstr;

constexpr const char* kGpus[] = {"gpu:0000:01:00.0", "gpu:0000:02:00.0", "gpu:0000:03:00.0"};

Matrix With(Matrix changes) {
  changes.merge(Matrix{{"op", "add"},
                       {"type", "u32"},
                       {"pattern", "same"},
                       {"scope", "system"},
                       {"memory", "device"},
                       {"agents", "gpu"},
                       {"kernels", "1"}});
  return changes;
}

class RoundsTest : public testing::Test {
 protected:
  RoundsTest() {
    setenv("ATOMBURN_GPU_BACK_END", "tests/plugins/gpu_runtime/double.so", 1);
    setenv("CACHE_DIRECTORY", testing::TempDir().c_str(), 1);
    setenv("GPU_DOUBLE_COUNT", "3", 1);
    setenv("GPU_DOUBLE_LOG", log_.c_str(), 1);
    std::filesystem::remove(log_);
  }

  void Open(const std::vector<std::string>& parts = {kGpus[0]}, const char* flaw = "") {
    setenv("GPU_DOUBLE_FLAW", flaw, 1);
    contend_.emplace(rig_.emplace(machine_.emplace(), parts));
  }

  // A loaded machine can keep the agents apart, so it tries again as the worker would.
  Result Play(const Matrix& changes, AtomburnMode mode = ATOMBURN_STRESS,
              AtomburnFault fault = ATOMBURN_FAULT_NONE) {
    Result result{.status = ATOMBURN_INCONCLUSIVE};
    for (int tries = 0; tries < 50 && result.status == ATOMBURN_INCONCLUSIVE; ++tries) {
      result = contend_->Run(gpu::Setup(With(changes)),
                             {0, ledger::Derive(1, ++rounds_), 0.005, mode, fault});
    }
    return result;
  }

  void ExpectPassAndCanary(const Matrix& changes) {
    SCOPED_TRACE(testing::PrintToString(changes));
    for (const AtomburnMode mode : {ATOMBURN_STRESS, ATOMBURN_WITNESS}) {
      const Result result = Play(changes, mode);
      EXPECT_EQ(result.status, ATOMBURN_PASSED) << result.message;
      EXPECT_GT(result.effective, 0);
    }
    EXPECT_EQ(Play(changes, ATOMBURN_CANARY).status, ATOMBURN_VIOLATION);
  }

  std::string Log() const { return (std::ostringstream() << std::ifstream(log_).rdbuf()).str(); }

  const std::string log_ = testing::TempDir() + "/log";
  uint64_t rounds_ = 0;
  std::optional<Machine> machine_;
  std::optional<Rig> rig_;
  std::optional<ContendTest> contend_;
};

TEST_F(RoundsTest, EveryPatternPassesAndCatchesACanaryOnEveryShapeOfGrid) {
  Open();
  for (const char* pattern : {"same", "uniform", "adjacent", "scattered", "wide"}) {
    for (Matrix matrix : {Matrix{}, Matrix{{"scope", "block"}}, Matrix{{"memory", "shared"}}}) {
      matrix["pattern"] = pattern;
      for (Matrix grid :
           {Matrix{}, Matrix{{"kernels", "2"}}, Matrix{{"blocks", "1"}, {"threads", "1"}},
            Matrix{{"blocks", "5"}, {"threads", "11"}}}) {
        grid.insert(matrix.begin(), matrix.end());
        ExpectPassAndCanary(grid);
      }
    }
  }
}

TEST_F(RoundsTest, LoopsCountersAndSealedWordsPass) {
  Open();
  ExpectPassAndCanary({{"op", "min"}, {"type", "f64"}});
  ExpectPassAndCanary({{"op", "dec"}, {"type", "u64"}, {"limit", "25"}});
  ExpectPassAndCanary({{"op", "cas"}, {"type", "i32"}, {"pattern", "wide"}});
  ExpectPassAndCanary({{"op", "sub"}, {"type", "f32"}, {"memory", "fine"}});
}

TEST_F(RoundsTest, EveryFaultIsCaughtOnTheWordWhereItWasPlanted) {
  Open();
  for (const char* memory : {"device", "shared"}) {
    const Matrix matrix = {{"op", "max"},
                           {"type", "i64"},
                           {"pattern", "adjacent"},
                           {"kernels", "2"},
                           {"memory", memory}};
    Case planned;
    ledger::SetFaults(*ledger::KindOf(matrix), planned);
    for (int fault = 0; fault < ATOMBURN_FAULT_HANG; ++fault) {
      if ((planned.faults >> fault & 1) == 0) continue;
      const Result result = Play(matrix, ATOMBURN_FAULT, static_cast<AtomburnFault>(fault));
      EXPECT_EQ(result.status, ATOMBURN_VIOLATION) << fault << ": " << result.message;
      if (fault == ATOMBURN_FAULT_NEIGHBOUR) continue;
      EXPECT_TRUE(std::regex_search(result.message, std::regex(R"(^word (\d+) .* on word \1\))")))
          << result.message;
    }
  }
}

TEST_F(RoundsTest, AWitnessRoundTellsWhatHappened) {
  Open();
  EXPECT_THAT(Play({{"kernels", "2"}}, ATOMBURN_WITNESS, ATOMBURN_FAULT_LOST).message,
              HasSubstr("fetched"));
}

TEST_F(RoundsTest, PeersEachRunTwoKernelsAndOwnTheMemoryInTurn) {
  Open({kGpus[0], kGpus[1], kGpus[2]});
  const Matrix peers = {{"agents", "peers"}, {"kernels", "2"}, {"pattern", "scattered"}};
  for (int turn = 0; turn < 5; ++turn) ExpectPassAndCanary(peers);
  for (const std::string gpu : kGpus) {
    const std::string launch = "launch " + gpu + " Contend 2x8\n";
    EXPECT_THAT(Log(), HasSubstr(launch + launch));
    for (const std::string owner : kGpus) {
      EXPECT_EQ(Log().contains("access " + gpu + " " + owner), owner != gpu);
    }
  }
}

TEST_F(RoundsTest, OneRoundOfAPairGoesBothWays) {
  Open({kGpus[0], kGpus[1]});
  EXPECT_EQ(Play({{"agents", "peers"}}).status, ATOMBURN_PASSED);
  EXPECT_THAT(Log(), HasSubstr("access gpu:0000:01:00.0 gpu:0000:02:00.0"));
  EXPECT_THAT(Log(), HasSubstr("access gpu:0000:02:00.0 gpu:0000:01:00.0"));
}

TEST_F(RoundsTest, HostThreadsContendWithPeers) {
  Open({"cpu:0", kGpus[0], kGpus[1]});
  for (const char* pattern : {"same", "scattered", "wide"}) {
    ExpectPassAndCanary({{"agents", "host+peers"},
                         {"host_threads", "2"},
                         {"memory", "registered"},
                         {"pattern", pattern}});
  }
}

TEST_F(RoundsTest, APeerWhoseAtomicsTearIsCaught) {
  setenv("GPU_DOUBLE_FLAWED", "1", 1);
  Open({kGpus[0], kGpus[1]}, "torn");
  unsetenv("GPU_DOUBLE_FLAWED");
  Result result;
  for (int tries = 0; tries < 50 && result.status == ATOMBURN_PASSED; ++tries)
    result = Play({{"agents", "peers"}});
  EXPECT_EQ(result.status, ATOMBURN_VIOLATION);
  EXPECT_THAT(result.message, HasSubstr("memory of gpu:"));
}

TEST_F(RoundsTest, APeerWhoseEveryCasFailsProvesNothing) {
  setenv("GPU_DOUBLE_FLAWED", "1", 1);
  Open({kGpus[0], kGpus[1]}, "outrun");
  unsetenv("GPU_DOUBLE_FLAWED");
  const gpu::Setup setup(With({{"op", "cas"}, {"agents", "peers"}}));
  std::string messages;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    messages += contend_->Run(setup, {0, ledger::Derive(1, seed), 0.02}).message;
  }
  EXPECT_THAT(messages, HasSubstr("no operation of gpu:0000:02:00.0 changed a word"));
}

TEST_F(RoundsTest, CasPassesAmongDevicesThatRest) {
  Open({"cpu:0", kGpus[0], kGpus[1]});
  ExpectPassAndCanary(
      {{"op", "cas"}, {"agents", "host+peers"}, {"host_threads", "2"}, {"memory", "pinned"}});
}

TEST_F(RoundsTest, KernelsThatNeverOverlapProveNothing) {
  Open({kGpus[0]}, "serial");
  const Result result = contend_->Run(gpu::Setup(With({{"kernels", "2"}})), {0, 1, 0.005});
  EXPECT_EQ(result.status, ATOMBURN_INCONCLUSIVE);
}

TEST_F(RoundsTest, NoMemoryIsAnErrorThatNamesThePart) {
  Open({kGpus[0]}, "full");
  EXPECT_THAT([&] { Play({}); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(kGpus[0])));
}

TEST_F(RoundsTest, EdgesPassUnlessTheSignIsIgnored) {
  const Variant variant = VariantOf(With({{"op", "min"}, {"type", "i32"}, {"memory", "shared"}}));
  Open();
  EXPECT_EQ(RunEdges(*rig_, variant, {}).status, ATOMBURN_PASSED);
  contend_.reset();
  rig_.reset();
  Open({kGpus[0]}, "unsigned");
  EXPECT_THAT(RunEdges(*rig_, variant, {}).message,
              HasSubstr("operand 0x80000000 on 0x0 replied 0x0"));
}

TEST(EdgesTest, TheTableHasTheKnownAnswers) {
  const auto result = [](const char* op, const char* type, ledger::U64 old, ledger::U64 operand) {
    for (const Edge& edge : EdgesOf(*ledger::KindOf({{"op", op}, {"type", type}}))) {
      if (edge.old == old && edge.operand == operand) return std::optional(edge.result);
    }
    return std::optional<ledger::U64>();
  };
  for (const auto& [from, to] : {std::pair{10, 11}, {17, 0}, {20, 0}})
    EXPECT_EQ(result("inc", "u32", from, 17), to);
  for (const auto& [from, to] : {std::pair{0, 25}, {4, 3}, {25, 24}, {31, 25}})
    EXPECT_EQ(result("dec", "u32", from, 25), to);
  EXPECT_EQ(result("add", "u64", 0xffffffff, 1), 1ULL << 32);
  EXPECT_EQ(result("min", "f32", 0xbf800000, 0xc0400000), 0xc0400000);  // -1 and -3
  EXPECT_EQ(result("add", "f32", 0x4b800000, 0x3f800000), 0x4b800000);  // 2^24 + 1 rounds to even.
  EXPECT_EQ(result("add", "f32", 0x7f800000, 0xff800000), std::nullopt);  // A NaN.
}

}  // namespace
}  // namespace atomburn::gpu
