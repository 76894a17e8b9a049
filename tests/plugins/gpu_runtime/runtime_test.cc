#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "plugins/gpu_runtime/build.h"
#include "plugins/gpu_runtime/machine.h"
#include "plugins/gpu_runtime/sysfs.h"

namespace atomburn::gpu {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr char kDouble[] = "tests/plugins/gpu_runtime/double.so";

constexpr char kCount[] = R"(
#include "plugins/gpu_runtime/kernel/device_memory.h"
#include "plugins/ledger/faults.h"
using namespace atomburn;
struct Parameters { ledger::U8* word; };
GPU_KERNEL(Count, Parameters) {
  using A = ledger::Atomic<ledger::Op::kAdd, unsigned>;
  gpu::DeviceMemory<A, gpu::Scope::kSystem>{parameters.word}.Issue({1});
  gpu::SyncWarp();
})";

class RuntimeTest : public testing::Test {
 protected:
  RuntimeTest() {
    fs::remove_all(root_);
    setenv("ATOMBURN_SYSFS", (root_ / "sys").c_str(), 1);
    setenv("CACHE_DIRECTORY", (root_ / "cache").c_str(), 1);
    setenv("ATOMBURN_GPU_BACK_END", kDouble, 1);
  }

  void Write(const std::string& path, const std::string& text) const {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << "\n";
  }

  void Plug(const std::string& address, const char* vendor, const char* kind) const {
    Write("sys/bus/pci/devices/" + address + "/vendor", vendor);
    Write("sys/bus/pci/devices/" + address + "/class", kind);
  }

  const fs::path root_ = fs::path(testing::TempDir()) / "runtime";
};

TEST_F(RuntimeTest, RunsAKernelOnMemoryThatCameThroughAnIpcHandle) {
  const Machine machine;
  Device& gpu = *machine.Find("gpu:0000:01:00.0").at(0);
  const Memory memory = gpu.Allocate(MemoryKind::kDevice, 4);
  const Memory imported = gpu.Import(gpu.Export(memory));
  const auto stream = gpu.NewStream();
  unsigned count = 0;
  stream->Clear(memory.get(), 4);
  stream->Launch(gpu.Load(Build(gpu, {kCount}), "Count"), {3, 11}, imported.get());
  stream->Copy(&count, memory.get(), 4);
  stream->Wait();
  EXPECT_EQ(count, 33);
}

TEST_F(RuntimeTest, ADataCentreCardThatNoRuntimeOpensIsAPartWithAProblem) {
  Plug("0000:01:00.0", "0x10de", "0x030200");
  Plug("0000:c1:00.0", "0x10de", "0x030200");
  Plug("0000:c2:00.0", "0x10de", "0x030000");  // A desktop card.
  Plug("0000:c3:00.0", "0x10de", "0x068000");  // An NVSwitch.
  Write("sys/bus/pci/slots/7/address", "0000:c1:00");
  const std::vector<Part> parts = Machine().Describe().parts;
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[0].problem, "");
  EXPECT_EQ(parts[0].serial, "D0");
  EXPECT_EQ(parts[1].slot, "7");
  EXPECT_THAT(parts[1].problem, HasSubstr("--skip part=gpu:0000:c1:00.0"));
}

TEST_F(RuntimeTest, ABuildWithoutRocmSaysHowToGetOneWithIt) {
  unsetenv("ATOMBURN_GPU_BACK_END");
  Plug("0000:1b:00.0", "0x1002", "0x120000");
  EXPECT_THAT(Machine(root_).Describe().parts.at(0).problem,
              HasSubstr("ROCM_PATH=/opt/rocm tools/"));
}

TEST_F(RuntimeTest, OnlyAFabricLinkToACpuCountsAsOneToTheHost) {
  const std::string nodes = "sys/class/kfd/kfd/topology/nodes/";
  Write(nodes + "0/properties", "cpu_cores_count 64");
  Write(nodes + "1/properties", "cpu_cores_count 0\nlocation_id 49408\ndomain 0");
  Write(nodes + "1/io_links/0/properties", "type 11\nnode_to 0");
  Write(nodes + "2/properties", "cpu_cores_count 0\nlocation_id 50688\ndomain 0");
  Write(nodes + "2/io_links/0/properties", "type 2\nnode_to 0");
  Write(nodes + "2/io_links/1/properties", "type 11\nnode_to 1");
  EXPECT_TRUE(sysfs::HasFabricToHost("0000:c1:00.0"));
  EXPECT_FALSE(sysfs::HasFabricToHost("0000:c6:00.0"));
}

TEST(FactsTest, ThePartitionsOfAnAmdGpuAreOnePart) {
  EXPECT_EQ((Facts{.vendor = Vendor::kAmd, .pci_bus_id = "0000:1b:00.5"}.part()),
            "gpu:0000:1b:00.0");
}

struct CountingCompiler : Compiler {
  std::string Version() const override { return version; }
  std::vector<std::string> Options(const std::string& architecture, bool) const override {
    return {architecture};
  }
  Compiled Compile(const Source&, std::span<const std::string>) const override {
    return {true, "code " + std::to_string(++calls)};
  }

  std::string version = "1";
  mutable int calls = 0;
};

TEST_F(RuntimeTest, CachedCodeServesOnlyTheSameSourceArchitectureAndCompiler) {
  CountingCompiler compiler;
  EXPECT_EQ(Build(compiler, "a", {"x"}), "code 1");
  EXPECT_EQ(Build(compiler, "a", {"x"}), "code 1");
  EXPECT_EQ(Build(compiler, "b", {"x"}), "code 2");
  EXPECT_EQ(Build(compiler, "a", {"y"}), "code 3");
  EXPECT_EQ(Build(compiler, "a", {"x", {{"h", "z"}}}), "code 4");
  compiler.version = "2";
  EXPECT_EQ(Build(compiler, "a", {"x"}), "code 5");
}

TEST_F(RuntimeTest, DamagedCodeIsCompiledAgain) {
  const CountingCompiler compiler;
  Build(compiler, "a", {"x"});
  std::ofstream(fs::directory_iterator(root_ / "cache/kernels")->path(), std::ios::app) << "!";
  EXPECT_EQ(Build(compiler, "a", {"x"}), "code 2");
}

TEST_F(RuntimeTest, BuildsWithoutAUsableCache) {
  Write("cache", "not a folder");
  EXPECT_EQ(Build(CountingCompiler(), "a", {"x"}), "code 1");
}

TEST_F(RuntimeTest, BothVendorsCompilersTakeTheHeadersAndExplainARejection) {
  for (const auto& [file, architecture] : {std::pair{"plugins/gpu_runtime/nvidia.so", "sm_90"},
                                           {"tests/plugins/gpu_runtime/amd.so", "gfx942"}}) {
    const BackEnd* back_end = OpenBackEnd(file);
    const Compiler& compiler = back_end->compiler();
    EXPECT_THAT(Build(compiler, architecture, {kCount}), testing::StartsWith("\177ELF"));
    EXPECT_THAT([&] { Build(compiler, architecture, {"nonsense;"}); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("nonsense")));
  }
}

}  // namespace
}  // namespace atomburn::gpu
