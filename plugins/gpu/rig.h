// The hardware of one job, and the memory that its cases share.
#ifndef PLUGINS_GPU_RIG_H_
#define PLUGINS_GPU_RIG_H_

#include <map>
#include <tuple>
#include <vector>

#include "plugins/gpu_agent/kernels.h"
#include "plugins/gpu_runtime/machine.h"

namespace atomburn::gpu {

// Some bytes of an arena.
struct Region {
  unsigned char* arena;
  size_t offset;
  MemoryKind kind;

  unsigned char* ForHost() const { return arena + offset; }
  unsigned char* For(Device& device) const;
};

class Rig {
 public:
  Rig(const Machine& machine, const std::vector<std::string>& parts);

  // One device of each GPU, the memory's owner first. The seed picks among a GPU's partitions,
  // and the owner.
  std::vector<Device*> Devices(uint64_t seed) const;

  // Those of the job's socket; none if it has none.
  const std::vector<int>& cpus() const { return cpus_; }
  Kernels& kernels() { return kernels_; }

  // A place that moves with the seed: through most of the owner's free memory if it is to `roam`.
  Region Place(Device& owner, MemoryKind kind, size_t bytes, uint64_t seed, bool roam = false);

  // Host memory that copies are quick from and to.
  std::span<unsigned char> Staging(Device& owner, size_t bytes);
  void Copy(Device& owner, void* to, const void* from, size_t bytes);
  Stream& StreamOf(Device& device);

 private:
  struct Arena {
    Memory memory;
    size_t bytes = 0;
  };

  std::vector<std::vector<Device*>> gpus_;
  std::vector<int> cpus_;
  Kernels kernels_;
  std::map<std::tuple<Device*, MemoryKind, bool>, Arena> arenas_;
  Arena staging_;
  std::map<Device*, std::unique_ptr<Stream>> streams_;
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RIG_H_
