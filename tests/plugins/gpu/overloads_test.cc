#include "plugins/gpu/overloads.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "plugins/gpu_runtime/machine.h"

namespace atomburn::gpu {
namespace {

using testing::HasSubstr;

const Compiler& Nvrtc() { return OpenBackEnd("plugins/gpu_runtime/nvidia.so")->compiler(); }
const Compiler& Hiprtc() { return OpenBackEnd("tests/plugins/gpu_runtime/amd.so")->compiler(); }

TEST(OverloadsTest, TheVendorsCompilersAgreeWithTheTable) {
  int turn = 0;
  for (const char* op :
       {"inc", "add", "dec", "sub", "min", "max", "and", "or", "xor", "exchange", "cas"}) {
    constexpr const char* kScopes[] = {"device", "system", "block"};
    const Matrix nvidia = {{"op", op}, {"scope", kScopes[turn % 3]}};
    const Matrix amd = {{"op", op}, {"scope", kScopes[turn++ % 2]}};
    for (const Result& result :
         {JudgeSnippets(Nvrtc(), "sm_90", SnippetsFor(nvidia, Vendor::kNvidia)),
          JudgeSnippets(Hiprtc(), "gfx942", SnippetsFor(amd, Vendor::kAmd))}) {
      EXPECT_EQ(result.status, ATOMBURN_PASSED) << result.message;
      EXPECT_GE(result.operations, 7);
    }
  }
}

TEST(OverloadsTest, AWrongAnswerIsASoftwareErrorThatNamesTheCall) {
  std::vector<Snippet> snippets =
      SnippetsFor({{"op", "inc"}, {"scope", "system"}}, Vendor::kNvidia);
  snippets.front().valid = false;
  snippets.back().valid = true;
  const Result result = JudgeSnippets(Nvrtc(), "sm_90", snippets);
  EXPECT_EQ(result.status, ATOMBURN_SOFTWARE_ERROR);
  EXPECT_THAT(result.message, HasSubstr("accepted atomicInc_system(unsigned*, unsigned)"));
  EXPECT_THAT(result.message, HasSubstr("rejected atomicInc_system(short*, short)"));
}

}  // namespace
}  // namespace atomburn::gpu
