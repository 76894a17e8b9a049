#include "plugins/gpu_agent/variant.h"

#include <fmt/format.h>

#include "plugins/gpu_agent/agent_headers.h"

namespace atomburn::gpu {
namespace {

using ledger::Op;

// NVRTC 13.0 makes a load and a CAS loop of float and 64-bit atomics on shared memory. Shown a
// uniform address, it takes what the loop last loaded for uniform too, and hands lanes each other's
// replies.
bool MayShowAddress(const Variant& variant) {
  return variant.memory != MemoryKind::kShared || !MayLoop(variant, Vendor::kNvidia);
}

}  // namespace

bool IsCasLoop(const ledger::Kind& kind) {
  return ledger::Visit(kind, []<class A>(A) { return !kIsNative<A>; });
}

bool NeedsRests(const ledger::Kind& kind) { return kind.op == Op::kCas || IsCasLoop(kind); }

bool MayLoop(const Variant& variant, Vendor vendor) {
  const ledger::Kind& kind = variant.kind;
  if (kind.op == Op::kExchange || kind.op == Op::kCas) return false;
  if (IsCasLoop(kind)) return true;
  if (vendor == Vendor::kNvidia) {
    return variant.memory == MemoryKind::kShared && (kind.is_float || kind.bytes == 8);
  }
  if (kind.is_float) return true;
  if (variant.memory == MemoryKind::kShared || kind.op == Op::kAdd) return false;
  // PCIe lacks the rest, so they are loops wherever the compiler must allow for it.
  return !variant.coarse() || variant.scope == Scope::kSystem;
}

Source SourceOf(const Variant& variant, const SourceFile& kernel, bool instrumented) {
  // In the order of ledger::Types.
  constexpr const char* kTypes[] = {"int",         "ledger::U32", "long long",
                                    "ledger::U64", "float",       "double"};
  static constexpr char kText[] = R"(#include "plugins/gpu_runtime/kernel/primitives.h"
namespace atomburn::gpu {{
using A = ledger::Atomic<ledger::Op({}), {}>;
constexpr Scope kScope = Scope({});
constexpr bool kShared = {}, kUniform = {}, kInstrumented = {};
}}
#include "{}"
)";
  return {
      .text = fmt::format(kText, fmt::underlying(variant.kind.op), kTypes[variant.kind.type],
                          fmt::underlying(variant.scope), variant.memory == MemoryKind::kShared,
                          variant.uniform && MayShowAddress(variant), instrumented, kernel.path),
      .headers = {kernel},
      .any_memory = !variant.coarse()};
}

Source ContendSource(const Variant& variant, bool instrumented) {
  const auto& [contend, fold, parameters] = kAgentHeaders;
  Source source = SourceOf(variant, contend, instrumented);
  source.headers.push_back(parameters);
  return source;
}

Source FoldSource() {
  const auto& [contend, fold, parameters] = kAgentHeaders;
  return {.text = fold.text, .headers = {parameters}, .any_memory = false};
}

}  // namespace atomburn::gpu
