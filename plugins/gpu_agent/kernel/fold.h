// Adds slot s to slot s % kept. Plain loads and stores only: the atomics are what is under test.
#ifndef PLUGINS_GPU_AGENT_KERNEL_FOLD_H_
#define PLUGINS_GPU_AGENT_KERNEL_FOLD_H_

#include "plugins/gpu_agent/kernel/parameters.h"
#include "plugins/gpu_runtime/kernel/primitives.h"

namespace atomburn::gpu {

GPU_KERNEL(Fold, FoldParameters) {
  const U32 first = blockIdx.x * blockDim.x + threadIdx.x;
  if (first >= parameters.kept) return;
  ledger::Tally sum{};
  for (U32 slot = first; slot < parameters.slots; slot += parameters.kept) {
    sum += parameters.tallies[slot];
  }
  parameters.tallies[first] = sum;
}

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_KERNEL_FOLD_H_
