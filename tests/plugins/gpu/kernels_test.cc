// Compiles the kernels with both vendors' compilers, and reads what they made of the atomics.
//
// Every operation, type and scope is compiled in its plain form, and the other forms take turns.
// With GPU_EVERY_KERNEL set, each is compiled in all forms, which is eight times the work. CI
// sets it.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "plugins/gpu/edges.h"
#include "plugins/gpu/setup.h"
#include "plugins/gpu_runtime/common_headers.h"

namespace atomburn::gpu {
namespace {

using ledger::Op;

enum Form { kShared = 1, kUniform = 2, kInstrumented = 4, kEdges = 8 };

std::vector<std::string> Words(const std::string& list) {
  std::vector<std::string> words;
  std::istringstream stream(list);
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

std::string Disassembled(const std::string& code) {
  const std::string file = testing::TempDir() + "/kernel";
  std::ofstream(file, std::ios::binary) << code;
  const std::string command =
      fmt::format("\"$CONDA_PREFIX/bin/llvm-objdump\" -d '{0}' >'{0}.s'", file);
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  return (std::ostringstream() << std::ifstream(file + ".s").rdbuf()).str();
}

// The lines with an atomic, in PTX or in AMD's disassembly.
std::vector<std::string> Listing(const std::string& architecture, Source source) {
  const bool nvidia = architecture.starts_with("sm_");
  const BackEnd* back_end =
      OpenBackEnd(nvidia ? "plugins/gpu_runtime/nvidia.so" : "tests/plugins/gpu_runtime/amd.so");
  std::vector<std::string> options = back_end->compiler().Options(architecture, source.any_memory);
  // This leaves the PTX in the code.
  if (nvidia) options.emplace_back("--generate-line-info");
  source.headers.append_range(kCommonHeaders);
  Compiled compiled = back_end->compiler().Compile(source, options);
  EXPECT_TRUE(compiled.accepted) << compiled.log;
  if (nvidia) std::ranges::replace(compiled.code, '\0', '\n');
  std::istringstream text(nvidia ? compiled.code : Disassembled(compiled.code));
  std::vector<std::string> atomics;
  for (std::string line; std::getline(text, line);) {
    for (const char* mark : {"atom.", "_atomic_", "ds_"}) {
      if (line.contains(mark)) atomics.push_back(line.substr(0, line.find("//")));
    }
  }
  return atomics;
}

std::string PtxPattern(const Variant& variant) {
  constexpr const char* kNames[] = {"add", "add", "min", "max",  "inc", "dec",
                                    "and", "or",  "xor", "exch", "cas"};
  constexpr const char* kScopes[] = {"cta.", "", "sys."};
  const ledger::Kind& kind = variant.kind;
  const bool loops = IsCasLoop(kind);
  const char* sort = "[bus]";
  if (!loops && (kind.op == Op::kMin || kind.op == Op::kMax)) sort = kind.is_signed ? "s" : "u";
  if (kind.is_float && kind.op <= Op::kSub) sort = "f";
  return fmt::format("atom.(global.|shared.)?{}{}.{}{}", kScopes[fmt::underlying(variant.scope)],
                     loops ? "cas" : kNames[fmt::underlying(kind.op)], sort, 8 * kind.bytes);
}

// A CAS stands in for the instruction only where MayLoop, which sizes the grids, expects it.
std::string AmdPattern(const Variant& variant, const std::string& architecture) {
  constexpr const char* kNames[] = {
      "add",           "(add|sub)",      "min", "max", "inc", "dec", "and", "or", "xor",
      "(swap|wrxchg)", "(cmpswap|cmpst)"};
  const ledger::Kind& kind = variant.kind;
  std::string name = kNames[fmt::underlying(kind.op)];
  if (MayLoop(variant, Vendor::kAmd)) name = fmt::format("({}|cmpswap|cmpst)", name);
  if (variant.memory == MemoryKind::kShared)
    return fmt::format("ds_{}_rtn_[biuf]{}", name, 8 * kind.bytes);
  // On gfx90a scopes look alike. `glc` and `sc0` ask for the reply.
  const char* scope = architecture == "gfx90a"          ? "glc"
                      : variant.scope == Scope::kSystem ? "sc0 sc1"
                                                        : "sc0";
  return fmt::format("_atomic_{}{}{} .* {} *$", kind.is_signed ? "s?" : "u?", name,
                     kind.bytes == 8 ? "_(x2|f64)" : "(_f32)?", scope);
}

std::vector<int> FormsFor(int turn) {
  if (std::getenv("GPU_EVERY_KERNEL") != nullptr)
    return {0, 1, 2, 3, 4, 5, 6, 7, kEdges, kEdges | kShared};
  constexpr int kOthers[] = {kShared,
                             kUniform,
                             kEdges,
                             kShared | kUniform,
                             kInstrumented,
                             kEdges | kShared,
                             kShared | kInstrumented};
  if (turn % 5 != 0) return {0};
  return {0, kOthers[turn / 5 % std::size(kOthers)]};
}

void Check(const std::string& architecture, Matrix matrix, int form) {
  SCOPED_TRACE(testing::PrintToString(matrix) + " in form " + std::to_string(form));
  matrix["memory"] = (form & kShared) != 0 ? "shared" : "device";
  matrix["pattern"] = (form & kUniform) != 0 ? "uniform" : "same";
  const Variant variant = VariantOf(matrix);
  const Source source = (form & kEdges) != 0 ? EdgesSource(variant)
                                             : ContendSource(variant, (form & kInstrumented) != 0);
  const std::string pattern =
      architecture == "sm_90" ? PtxPattern(variant) : AmdPattern(variant, architecture);
  EXPECT_THAT(Listing(architecture, source), testing::Contains(testing::ContainsRegex(pattern)));
}

constexpr const char* kArchitectures[] = {"sm_90", "gfx90a", "gfx942"};

// Of an architecture and an operation, so that shards get equal work.
class AtomicsTest : public testing::TestWithParam<std::tuple<const char*, int>> {};

TEST_P(AtomicsTest, TheAtomicAndItsScopeSurviveCompiling) {
  const auto [architecture, op] = GetParam();
  int turn = op * 18;
  for (const std::string& type : Words(ledger::kAllTypes)) {
    for (const char* scope : {"block", "device", "system"}) {
      const Matrix matrix = {{"op", Words(ledger::kAllOps)[op]}, {"type", type}, {"scope", scope}};
      if (!ledger::KindOf(matrix)) continue;
      for (const int form : FormsFor(turn++)) Check(architecture, matrix, form);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, AtomicsTest,
                         testing::Combine(testing::ValuesIn(kArchitectures),
                                          testing::Range(0, ledger::kOpCount)));

class KernelsTest : public testing::TestWithParam<const char*> {};

TEST_P(KernelsTest, TalliesAreAddedUpWithoutAtomics) {
  EXPECT_THAT(Listing(GetParam(), FoldSource()), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Architectures, KernelsTest, testing::ValuesIn(kArchitectures));

TEST(NvidiaKernelsTest, ALoopOnSharedMemoryIsNotShownAUniformAddress) {
  const auto shows = [](const char* type, const char* memory) {
    Variant variant =
        VariantOf({{"op", "min"}, {"type", type}, {"scope", "block"}, {"memory", memory}});
    const Source hidden = ContendSource(variant, false);
    variant.uniform = true;
    return ContendSource(variant, false).text != hidden.text;
  };
  EXPECT_FALSE(shows("u64", "shared"));
  EXPECT_TRUE(shows("u32", "shared"));
  EXPECT_TRUE(shows("u64", "device"));
}

// The instruction does nothing on an MI200's fine-grained memory.
TEST(AmdKernelsTest, FloatAddOnFineMemoryAvoidsTheUnsafeInstruction) {
  const Variant variant =
      VariantOf({{"op", "add"}, {"type", "f32"}, {"scope", "device"}, {"memory", "fine"}});
  EXPECT_THAT(Listing("gfx90a", ContendSource(variant, false)),
              testing::AllOf(testing::Not(testing::IsEmpty()),
                             testing::Each(testing::HasSubstr("cmpswap"))));
}

}  // namespace
}  // namespace atomburn::gpu
