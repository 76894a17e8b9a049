// The plugin's matrix keys, and a case's matrix as plain data.
#ifndef PLUGINS_GPU_SETUP_H_
#define PLUGINS_GPU_SETUP_H_

#include "plugins/gpu_agent/shape.h"

namespace atomburn::gpu {

inline constexpr char kPatterns[] = "same,uniform,adjacent,scattered,wide";

inline constexpr Key kKeys[] = {
    {"test", "contend,edges,compile", "contend",
     "`contend` stresses; `edges` tries one operation at a time on awkward values; `compile` "
     "checks "
     "which overloads the run-time compiler takes."},
    ledger::OpKey(),
    ledger::TypeKey(),
    ledger::PatternKey(kPatterns, kPatterns),
    {"memory", "auto,device,fine,pinned,registered,managed,shared", "auto",
     "Where the words lie. `auto` is `pinned` with host threads, `fine` among AMD peers, and "
     "otherwise `device`."},
    {"scope", "block,device,system", "system", "The scope of the atomics."},
    {"agents", "gpu,host+gpu,peers,host+peers", "gpu",
     "Who contends. Peers run as every pair, with each as the memory's owner, and all together."},
    {"kernels", "auto", "auto", "Concurrent kernels on each GPU; `auto` is 2 among peers, else 1.",
     ATOMBURN_KEY_COUNT, 1, 4},
    {"blocks", "auto", "auto",
     "Blocks in a kernel; `auto` fills the GPU, unless the memory or the operation is slow.",
     ATOMBURN_KEY_COUNT, 1, 65536},
    {"threads", "auto", "auto", "Threads in a block.", ATOMBURN_KEY_COUNT, 1, 1024},
    {"host_threads", "", "4", "Host threads, where they contend.", ATOMBURN_KEY_COUNT, 1, 128},
    {"limit", "large", "17,25,large", "Where inc and dec wrap; `large` is drawn for each round.",
     ATOMBURN_KEY_COUNT, 2, 0xffffffff},
};

inline bool HasHost(const Matrix& matrix) { return matrix.at("agents").starts_with("host"); }
inline bool HasPeers(const Matrix& matrix) { return matrix.at("agents").ends_with("peers"); }

bool IsHostMemory(MemoryKind memory);
// Host memory, or managed memory, which may be there.
bool IsBeyondGpu(MemoryKind memory);

Scope ScopeOf(const Matrix& matrix);

// Of a resolved `contend` or `edges` case.
Variant VariantOf(const Matrix& matrix);

// Of a resolved `contend` case.
struct Setup {
  explicit Setup(const Matrix& matrix);

  Variant variant;
  Wish wish;
  bool peers;
  uint32_t host_threads;
  ledger::U64 limit;  // 0 for a large one.
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_SETUP_H_
