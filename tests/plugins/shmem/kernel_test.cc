#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plugins/gpu_runtime/build.h"
#include "plugins/gpu_runtime/machine.h"
#include "plugins/shmem/gpu_heap.h"

namespace atomburn::shmem {
namespace {

TEST(KernelTest, CompilesForBothVendors) {
  for (const auto& [file, architecture] : {std::pair{"plugins/gpu_runtime/nvidia.so", "sm_90"},
                                           {"tests/plugins/gpu_runtime/amd.so", "gfx90a"},
                                           {"tests/plugins/gpu_runtime/amd.so", "gfx942"}}) {
    const std::string code =
        gpu::Build(gpu::OpenBackEnd(file)->compiler(), architecture, HandOffSource());
    EXPECT_THAT(code, testing::StartsWith("\177ELF")) << architecture;
    EXPECT_NE(code.find("RunHandOff"), std::string::npos) << architecture;
  }
}

}  // namespace
}  // namespace atomburn::shmem
