// The sources are the memory model of NVIDIA's CCCL, and ROCm's "Hardware atomics operation
// support" and "Coherence control".
#include "plugins/gpu_agent/promise.h"

#include <fmt/format.h>

namespace atomburn::gpu {
namespace {

using ledger::Op;

struct Question {
  const Variant& variant;
  const Facts& gpu;
  const Link* link;
  bool alone;  // No other GPU and no host thread touches the words.
};

Instruction InstructionOf(const ledger::Kind& kind) {
  constexpr Instruction kByOp[] = {kAdd, kAdd, kMin, kMax,      kInc, kDec,
                                   kAnd, kOr,  kXor, kExchange, kCas};
  if (IsCasLoop(kind)) return kCas;
  const Instruction instruction = kByOp[fmt::underlying(kind.op)];
  return instruction == kAdd && kind.is_float ? kFloatAdd : instruction;
}

// Words that would settle are refreshed by exchanges.
bool Carries(const Link& link, const ledger::Kind& kind, uint32_t at_most = kAllInstructions) {
  const uint32_t needed = 1U << InstructionOf(kind) | (kind.settles ? 1U << kExchange : 0);
  return (needed & at_most & (kind.bytes == 4 ? link.atomics32 : link.atomics64)) == needed;
}

// One GPU's atomics on mapped memory are atomic among its own threads, whatever the link.
std::string NvidiaObjection(const Question& q) {
  if (q.alone || q.link == nullptr || q.variant.memory == MemoryKind::kManaged) return "";
  if (Carries(*q.link, q.variant.kind)) return "";
  return q.link == &q.gpu.host ? "this GPU has no native host atomics (hostNativeAtomicSupported)"
                               : "these GPUs have no native peer atomics for this operation";
}

// What a family does with an atomic on memory beyond its fabric that PCIe cannot carry.
enum class Beyond { kNothing, kAtomicWithinGpu, kAtomic, kUnknown };

Beyond BehaviourOf(const Facts& gpu) {
  const std::string name = gpu.base_architecture();
  if (name == "gfx942" && gpu.integrated) return Beyond::kAtomic;
  const auto in_series = [&](const char* series) {
    return name.size() == 7 && name.starts_with(series);
  };
  if (name == "gfx942" || name == "gfx950" || in_series("gfx120")) return Beyond::kAtomicWithinGpu;
  if (name.starts_with("gfx90") || in_series("gfx10") || in_series("gfx11"))
    return Beyond::kNothing;
  return Beyond::kUnknown;
}

std::string AmdObjection(const Question& q) {
  const ledger::Kind& kind = q.variant.kind;
  if (q.variant.coarse()) {
    return q.alone ? "" : "coarse-grained memory turns system scope into device scope; use `fine`";
  }
  const Beyond beyond = BehaviourOf(q.gpu);
  if (beyond == Beyond::kAtomic) return "";
  // AMD has a subtracting instruction, which PCIe lacks.
  const bool fits_pcie =
      kind.op != Op::kSub &&
      Carries(q.link != nullptr ? *q.link : Link{.atomics32 = ~0U, .atomics64 = ~0U}, kind,
              kPcieInstructions);
  if (fits_pcie) return "";
  if (beyond == Beyond::kUnknown) {
    return fmt::format(
        "{} is an unknown architecture, so on fine-grained memory only integer add, "
        "exchange and CAS are trusted",
        q.gpu.architecture);
  }
  if (q.link == nullptr || (q.link->fabric && q.link != &q.gpu.host)) return "";
  if (q.link->fabric) {
    return InstructionOf(kind) == kFloatAdd ? "float add does nothing on host memory here" : "";
  }
  if (q.link->atomics32 == 0) return "the PCIe path to this memory carries no atomics";
  if (beyond == Beyond::kNothing) return "PCIe carries only integer add, exchange and CAS";
  return q.alone ? "" : "across PCIe, this operation is atomic only among one GPU's threads";
}

std::string WhyUnavailable(MemoryKind memory, const Route& route, bool with_host) {
  if (memory == MemoryKind::kManaged && !route.gpu->managed)
    return "this GPU has no managed memory";
  if (memory == MemoryKind::kFine && !route.gpu->fine)
    return "this GPU offers no fine-grained memory; on PCIe, set HSA_FORCE_FINE_GRAIN_PCIE=1";
  if (route.link != nullptr && !route.link->reachable) return "these GPUs have no peer access";
  if (with_host && route.link == nullptr) return "host threads cannot reach a GPU's own memory";
  return "";
}

}  // namespace

Promise PromiseFor(const Variant& variant, std::span<const Route> routes, bool with_host) {
  const bool alone = routes.size() == 1 && !with_host;
  for (const Route& route : routes) {
    std::string reason = WhyUnavailable(variant.memory, route, with_host);
    // Forcing this would not lose updates but fault.
    if (variant.memory == MemoryKind::kManaged && !alone && !route.gpu->concurrent_managed) {
      reason = "managed memory serves one device at a time here (concurrentManagedAccess)";
    }
    if (!reason.empty()) return {ATOMBURN_UNAVAILABLE, reason};
  }
  if (!alone && variant.scope != Scope::kSystem) {
    return {ATOMBURN_UNPROMISED, "only system scope reaches beyond one GPU"};
  }
  for (const Route& route : routes) {
    const Question question{variant, *route.gpu, route.link, alone};
    const std::string reason =
        route.gpu->vendor == Vendor::kAmd ? AmdObjection(question) : NvidiaObjection(question);
    if (!reason.empty()) return {ATOMBURN_UNPROMISED, reason};
  }
  return {};
}

}  // namespace atomburn::gpu
