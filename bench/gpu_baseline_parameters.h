// What gpu_baseline tells its kernel.
#ifndef BENCH_GPU_BASELINE_PARAMETERS_H_
#define BENCH_GPU_BASELINE_PARAMETERS_H_

#include "plugins/ledger/bits.h"

namespace atomburn::gpu {

constexpr int kBaselineDepth = 8;  // Atomics in each batch of a thread.

struct BaselineParameters {
  ledger::U8* words;
  ledger::U32 group, stride;  // So many words for the grid, or for each block.
  ledger::U64 ticks;
  ledger::U64 limit;  // For inc and dec.
  bool paced;         // One atomic in flight, and not the whole batch.
  ledger::U32* out;   // Each thread's count, or all replies.
};

}  // namespace atomburn::gpu

#endif  // BENCH_GPU_BASELINE_PARAMETERS_H_
