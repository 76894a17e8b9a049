// The heap in GPU memory, mapped into each rank through IPC handles.
#ifndef PLUGINS_SHMEM_GPU_HEAP_H_
#define PLUGINS_SHMEM_GPU_HEAP_H_

#include <memory>

#include "plugins/gpu_runtime/back_end.h"
#include "plugins/shmem/arena.h"

namespace atomburn::shmem {

// Has the kernel RunHandOff, which takes a Launch.
gpu::Source HandOffSource();

// The blocks of a rank's grid, when `sharers` ranks use this GPU.
U32 GridBlocks(const gpu::Facts& facts, size_t sharers);

// The largest share that the GPU of every rank has room for now. All ranks call it.
size_t RoomForEach(const Group& group, const std::vector<gpu::Device*>& devices);

// `devices` has the one of each rank, and they must outlive the heap. Kernels for `kinds` are
// compiled ahead of need.
std::unique_ptr<Heap> MakeGpuHeap(const Group& group, const std::vector<gpu::Device*>& devices,
                                  size_t bytes_each, const std::vector<ledger::Kind>& kinds,
                                  const gpu::Source& hand_off = HandOffSource());

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_GPU_HEAP_H_
