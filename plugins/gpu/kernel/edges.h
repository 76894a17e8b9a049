// One thread performs one operation on each row. Needs the constants of SourceOf.
#ifndef PLUGINS_GPU_KERNEL_EDGES_H_
#define PLUGINS_GPU_KERNEL_EDGES_H_

#include "plugins/gpu/kernel/edge_row.h"
#include "plugins/gpu_runtime/kernel/device_memory.h"

namespace atomburn::gpu {

GPU_KERNEL(Edges, EdgeParameters) {
  GPU_SHARED(ledger::U64, chip, 1);
  for (EdgeRow* row = parameters.rows; row < parameters.rows + parameters.count; ++row) {
    if constexpr (kShared) chip[0] = row->cell;
    // The cell and the word have different types, whose accesses a compiler may reorder.
    __syncthreads();
    // Shown a uniform address, LLVM before 19 replies `old + operand * 0` to a float add.
    const DeviceMemory<A, kScope> memory{
        reinterpret_cast<ledger::U8*>(kShared ? chip : &row->cell) +
        ledger::U64{threadIdx.x} * parameters.stride};
    row->reply = memory.Issue({A::Bits(row->operand), A::Bits(row->expected), false});
    __syncthreads();
    if constexpr (kShared) row->cell = chip[0];
  }
}

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_KERNEL_EDGES_H_
